package reconcile

import (
	"context"
	"fmt"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// readOutbox follows the sequence that the relay draws as it marks rows. That rises in commit order, so
// a row that committed late cannot be behind the cursor.
func (p *pass) readOutbox(ctx context.Context, from services.Producer) error {
	cursor, err := p.startOf(ctx, from)
	if err != nil {
		return err
	}
	oldEnough := from.Now.Add(-p.grace)
	silent := map[*services.Queue]bool{}
	for cursor.Seq < from.Head {
		if p.outOfTime(readUntil) {
			return nil
		}
		events, err := services.Ask(ctx, from.Service, adminapi.ListPublished, adminapi.Span{Position: adminapi.Position{Cursor: cursor.Seq}})
		if err != nil {
			return err
		}
		young := slices.IndexFunc(events, func(e adminapi.OutboxRow) bool { return e.PublishedAt.After(oldEnough) })
		if young >= 0 {
			events = events[:young]
		}
		if len(events) > 0 {
			if err := p.advance(ctx, from, &cursor, events, silent); err != nil {
				return err
			}
		}
		if young >= 0 && cursor.Seq < from.Head {
			p.later("what %s has published in the last %s is too recent to judge", from.Name, p.grace)
		}
		if young >= 0 || len(events) == 0 {
			break
		}
	}
	cursor.ReadThrough, cursor.Rereading = oldEnough, false
	return p.db.SetCursor(ctx, store.SetCursorParams(cursor))
}

func (p *pass) startOf(ctx context.Context, from services.Producer) (store.Cursor, error) {
	cursor, err := p.db.GetCursor(ctx, from.Name)
	if err != nil {
		return cursor, err
	}
	if cursor.Seq > from.Head { // a restored database, whose bookmark has not been looked at yet
		cursor.Seq, cursor.Rereading = 0, true
	}
	if unread := from.PrunedThrough - cursor.Seq; unread > 0 && !cursor.Rereading {
		const why = "pruned from the outbox before ops had read them"
		p.cannot("up to %d events of %s were %s", unread, from.Name, why)
		if p.report.DryRun {
			return cursor, fmt.Errorf("a dry run does not go past the events that were %s", why)
		}
		p.metrics.abandoned.Add(float64(unread))
		p.log.ErrorContext(ctx, "events were "+why, "producer", from.Name, "count", unread)
		span := fmt.Sprintf("%s events %d to %d", from.Name, cursor.Seq+1, from.PrunedThrough)
		err = p.by.Because(why).Record(ctx, p.db.Queries, "abandon", "", []string{span})
	}
	if from.PrunedThrough > cursor.Seq && cursor.Rereading {
		p.later("%s has pruned its first %d events, so they cannot be checked", from.Name, from.PrunedThrough)
	}
	cursor.Seq = max(cursor.Seq, from.PrunedThrough)
	return cursor, err
}

// advance opens a batch of events, and moves the cursor past them.
func (p *pass) advance(
	ctx context.Context, from services.Producer, cursor *store.Cursor, events []adminapi.OutboxRow, silent map[*services.Queue]bool,
) error {
	if err := p.moveBookmark(ctx, from.Service); err != nil {
		return err
	}
	for _, q := range p.survey.Queues {
		meant := slices.DeleteFunc(slices.Clone(events), func(e adminapi.OutboxRow) bool {
			return !q.Takes(e.Exchange, e.Type) || e.PublishedAt.Before(q.Since)
		})
		// An inbox that lacks an event this old may only have pruned it. A consumer that is away cannot say how old that is.
		if all := len(meant); q.Consumer != nil || cursor.Rereading {
			meant = slices.DeleteFunc(meant, func(e adminapi.OutboxRow) bool { return e.PublishedAt.Before(q.RemembersFrom()) })
			if len(meant) < all {
				p.later("some events of %s are older than the inbox of %s remembers, so they cannot be checked", from.Name, q.Name)
			}
		}
		// Nearly all are processed by now. If the consumer does not answer, they are all opened, which is safe.
		if q.Consumer != nil && !silent[q] && len(meant) > 0 {
			unprocessed, err := p.unprocessed(ctx, q, meant)
			if silent[q] = err != nil; err == nil {
				meant = unprocessed
			}
		}
		if err := openEvents(ctx, p.db.Queries, q.Name, from.Name, meant); err != nil {
			return fmt.Errorf("open events for %s: %w", q.Name, err)
		}
	}
	p.update(func(r *opsapi.Reconciled) { r.Checked += len(events) })
	last := events[len(events)-1]
	cursor.Seq, cursor.ReadThrough = last.Seq, *last.PublishedAt
	return p.db.SetCursor(ctx, store.SetCursorParams(*cursor))
}

func (p *pass) unprocessed(ctx context.Context, q *services.Queue, events []adminapi.OutboxRow) ([]adminapi.OutboxRow, error) {
	inbox, err := p.askInbox(ctx, q, services.EventIDs(events))
	return slices.DeleteFunc(slices.Clone(events), func(e adminapi.OutboxRow) bool {
		return inbox[e.MessageID].Status == adminapi.InboxProcessed
	}), err
}

// askInbox moves the bookmark after it has read, so that a backup which lacks any of these rows lacks the bookmark too.
func (h *Reconciler) askInbox(ctx context.Context, q *services.Queue, ids []string) (map[string]adminapi.InboxRow, error) {
	inbox, err := q.Consumer.Inbox(ctx, q.Name, ids)
	if err != nil {
		return nil, err
	}
	return inbox, h.moveBookmark(ctx, q.Consumer)
}

func openEvents(ctx context.Context, queries *store.Queries, queue, producer string, events []adminapi.OutboxRow) error {
	if len(events) == 0 {
		return nil
	}
	params := store.OpenEventsParams{Queue: queue, Producer: producer, MessageIds: services.EventIDs(events)}
	for _, e := range events {
		params.WrittenAt, params.SentAt = append(params.WrittenAt, e.CreatedAt), append(params.SentAt, *e.PublishedAt)
	}
	return queries.OpenEvents(ctx, params)
}
