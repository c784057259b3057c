package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// A restored publisher has forgotten events that its subscribers have handled. Nothing can mend that, so the
// aggregates are listed for a person. The library's message ids begin with their time, which says where to look.

// longestCommit is how much older than a backup an event's id can be, and the event still be missing from it.
const longestCommit = time.Minute

// search is how far one inbox has been searched.
type search struct {
	publisher services.Producer
	queue     *services.Queue
	after     string
}

// unsearched lists the inboxes that may hold events which the restored service has forgotten.
func (h *Reconciler) unsearched(ctx context.Context, s *services.Survey, restore store.Restore) (searches []search, err error) {
	at := slices.IndexFunc(s.Producers, func(p services.Producer) bool { return p.Name == restore.Service })
	if at < 0 {
		return nil, nil
	}
	publisher := s.Producers[at]
	start := restore.WentBackTo.Add(-longestCommit)
	if pruned := publisher.Now.Add(-time.Duration(publisher.RetentionSeconds) * time.Second); start.Before(pruned) {
		start = pruned
	}
	rows, err := h.db.ListSearches(ctx, restore.Service)
	progress := map[string]store.RestoreSearch{}
	for _, row := range rows {
		progress[row.Queue] = row
	}
	for _, q := range s.Queues {
		watched := h.directory.Service(q.Service) != nil
		if watched && !progress[q.Name].Done && slices.ContainsFunc(q.Exchanges, publisher.PublishesTo) {
			searches = append(searches, search{publisher, q, max(progress[q.Name].After, idPrefix(start))})
		}
	}
	return searches, err
}

// idPrefix is how a version 7 UUID of that time begins.
func idPrefix(t time.Time) string {
	ms := max(t.UnixMilli(), 0)
	return fmt.Sprintf("%08x-%04x", ms>>16, ms&0xffff)
}

func (p *pass) searchForgotten(ctx context.Context, restore store.Restore) error {
	searches, err := p.unsearched(ctx, p.survey, restore)
	if err != nil || !restore.Rewound {
		return err
	}
	for _, s := range searches {
		if everyoneAnswers := s.queue.Consumer != nil && !p.survey.MissedProducerOf(s.queue); everyoneAnswers {
			p.check("searching "+s.queue.Name, p.searchInbox(ctx, restore, s))
		}
	}
	return nil
}

func (p *pass) searchInbox(ctx context.Context, restore store.Restore, s search) error {
	standing, err := p.measure(ctx, s.queue)
	if err != nil || standing.mayHold(restore.NoticedAt) != "" {
		return err // some of them may not have reached the inbox yet
	}
	for done := false; !done && !p.outOfTime(searchUntil); {
		rows, err := services.Ask(ctx, s.queue.Consumer, adminapi.ListInbox, adminapi.InboxSpan{Queue: s.queue.Name, Cursor: s.after})
		if err != nil {
			return err
		}
		if len(rows) > 0 {
			s.after = rows[len(rows)-1].MessageID
		}
		done = len(rows) < adminapi.MaxBatch || s.after > idPrefix(restore.NoticedAt.Add(longestCommit))
		aggregates, err := p.forgottenAmong(ctx, s, rows)
		if err != nil {
			return err
		}
		if err := p.db.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
			progress := store.SaveSearchParams{Service: restore.Service, Queue: s.queue.Name, After: s.after, Done: done, AggregateIds: aggregates}
			if err := queries.SaveSearch(ctx, progress); err != nil {
				return err
			}
			by := audit.Automatically("the queue has had events of these that " + restore.Service + " has forgotten")
			return by.Record(ctx, queries, "forgotten", s.queue.Name, aggregates)
		}); err != nil {
			return err
		}
	}
	return nil
}

// forgottenAmong returns the aggregates of those rows that came by the publisher's exchanges, and that no outbox has.
func (p *pass) forgottenAmong(ctx context.Context, s search, rows []adminapi.InboxRow) ([]string, error) {
	aggregateOf := map[string]string{}
	var ids []string
	for _, row := range rows {
		id, err := uuid.Parse(row.MessageID)
		cameThatWay := slices.ContainsFunc(s.queue.Bindings, func(b opsapi.Binding) bool {
			return s.publisher.PublishesTo(b.Exchange) && s.queue.Takes(b.Exchange, row.Type)
		})
		if err == nil && id.Version() == 7 && cameThatWay && row.AggregateID != "" {
			aggregateOf[row.MessageID], ids = row.AggregateID, append(ids, row.MessageID)
		}
	}
	for _, from := range p.survey.ProducersOf(s.queue) {
		known, err := services.Ask(ctx, from.Service, adminapi.FindKnown, adminapi.MessageIDs{MessageIDs: ids})
		if err != nil {
			return nil, err
		}
		for _, id := range known.MessageIDs {
			delete(aggregateOf, id)
		}
	}
	var aggregates []string
	for _, aggregate := range aggregateOf {
		aggregates = append(aggregates, aggregate)
	}
	return services.Union(aggregates, nil), nil
}
