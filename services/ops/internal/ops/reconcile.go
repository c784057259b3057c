package ops

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/store"
)

const turnRetry = 200 * time.Millisecond

// A pass of reconciliation has two halves. This file reads what each outbox has published since the last
// pass, and opens an event for each queue that has not processed it. gaps.go closes or re-sends open events.
type pass struct {
	*Ops
	by     Actor
	grace  time.Duration
	report opsapi.Reconciled
	// ends is when to stop starting new work, well before the turn times out.
	ends       time.Time
	unfinished bool
}

func (o *Ops) reconcileUnattended(ctx context.Context) (more bool, err error) {
	p := &pass{Ops: o, by: Actor{Automatic, "missing from the queue and the inbox"}, grace: o.settings.ReconcileGrace}
	if _, err = o.takeTurn(ctx, "reconcile", p.run); p.report.Gaps > 0 {
		o.log.WarnContext(ctx, "reconciliation found gaps", "gaps", p.report.Gaps, "resent", p.report.Resent)
	}
	return p.unfinished, err
}

// Reconcile runs a pass now, after any that is under way. A dry run sends nothing.
func (o *Ops) Reconcile(ctx context.Context, by Actor, request opsapi.Reconcile) (_ opsapi.Reconciled, err error) {
	p := &pass{Ops: o, by: by, grace: o.settings.ReconcileGrace, report: opsapi.Reconciled{DryRun: request.DryRun, Skipped: []string{}}}
	if request.Grace != "" {
		if p.grace, err = time.ParseDuration(request.Grace); err != nil || p.grace < 0 {
			return p.report, web.Refuse(http.StatusUnprocessableEntity, "grace must be a duration such as 30s.")
		}
	}
	for {
		if ran, err := o.takeTurn(ctx, "reconcile", p.run); ran || err != nil {
			if p.unfinished {
				p.skip("there is more than one pass can do; run it again")
			}
			return p.report, err
		}
		if !loop.Sleep(ctx, turnRetry) {
			return p.report, ctx.Err()
		}
	}
}

func (p *pass) run(ctx context.Context) error {
	p.ends = time.Now().Add(turnTimeout / 2)
	s, err := p.survey(ctx)
	if err != nil {
		return err
	}
	for _, u := range s.unreachable {
		p.skip("%s cannot be reached: %s", u.Service, u.Error)
	}
	var failures []error
	for _, producer := range s.producers {
		failures = append(failures, p.readOutbox(ctx, s, producer))
	}
	return errors.Join(append(failures, p.mend(ctx, s))...)
}

func (p *pass) skip(format string, args ...any) {
	p.report.Skipped = append(p.report.Skipped, fmt.Sprintf(format, args...))
}

func (p *pass) outOfTime() bool {
	p.unfinished = p.unfinished || time.Now().After(p.ends)
	return p.unfinished
}

// readOutbox follows the sequence that the relay draws as it marks rows. That rises in commit order, so
// a row that committed late cannot be behind the cursor.
func (p *pass) readOutbox(ctx context.Context, s *survey, from producer) error {
	cursor, err := p.queries.GetCursor(ctx, from.Name)
	if err != nil {
		return err
	}
	if cursor > from.Head { // the producer's database was restored from a backup
		cursor = 0
		if err := p.queries.SetCursor(ctx, store.SetCursorParams{Service: from.Name}); err != nil {
			return err
		}
	}
	for cursor < from.Head && !p.outOfTime() {
		events, err := from.Published(ctx, cursor)
		if err != nil {
			return err
		}
		young := slices.IndexFunc(events, func(e adminapi.OutboxRow) bool { return from.now.Sub(*e.PublishedAt) < p.grace })
		if young >= 0 {
			events = events[:young]
		}
		if len(events) == 0 {
			return nil
		}
		for _, q := range s.queues {
			if err := p.open(ctx, q, from.Name, events); err != nil {
				return fmt.Errorf("open events for %s: %w", q.Name, err)
			}
		}
		p.report.Checked += len(events)
		cursor = events[len(events)-1].Seq
		if err := p.queries.SetCursor(ctx, store.SetCursorParams{Service: from.Name, Seq: cursor}); err != nil || young >= 0 {
			return err
		}
	}
	return nil
}

func (p *pass) open(ctx context.Context, q *workQueue, producer string, events []adminapi.OutboxRow) error {
	events = slices.DeleteFunc(slices.Clone(events), func(e adminapi.OutboxRow) bool {
		return !q.takes(e.Exchange, e.Type) || e.PublishedAt.Before(q.Since)
	})
	if q.consumer != nil && len(events) > 0 {
		// Nearly all are processed by now. If the consumer does not answer, they are all opened, which is safe.
		inbox, _ := q.consumer.Inbox(ctx, q.Name, eventIDs(events))
		events = slices.DeleteFunc(events, func(e adminapi.OutboxRow) bool { return inbox[e.MessageID].Status == adminapi.InboxProcessed })
	}
	return openEvents(ctx, p.queries, q.Name, producer, events)
}

func openEvents(ctx context.Context, queries *store.Queries, queue, producer string, events []adminapi.OutboxRow) error {
	if len(events) == 0 {
		return nil
	}
	params := store.OpenEventsParams{Queue: queue, Producer: producer, MessageIds: eventIDs(events)}
	for _, e := range events {
		params.WrittenAt, params.SentAt = append(params.WrittenAt, e.CreatedAt), append(params.SentAt, *e.PublishedAt)
	}
	return queries.OpenEvents(ctx, params)
}

func eventIDs(events []adminapi.OutboxRow) []string {
	ids := make([]string, len(events))
	for i, e := range events {
		ids[i] = e.MessageID
	}
	return ids
}
