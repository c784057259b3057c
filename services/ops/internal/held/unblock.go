package held

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// unblockEvery is how soon a discard frees an event that was held after it.
const unblockEvery = 15 * time.Second

// Job is the unattended work.
func (d *Desk) Job() loop.Job {
	every := min(unblockEvery, cmp.Or(d.Reconciler.Interval, unblockEvery))
	return loop.Job{Name: "unblocking held events", Every: every, Wake: d.DeadLetters.Discarded, Step: d.unblock}
}

// unblock goes through the held aggregates. It skips an event whose dead letter has been discarded, and
// fetches one that is nowhere to be found.
func (d *Desk) unblock(ctx context.Context) (more bool, err error) {
	asking, cancel := context.WithTimeout(ctx, database.QueryTimeout)
	defer cancel()
	s, err := d.Directory.Survey(asking)
	if err != nil || !slices.ContainsFunc(s.Queues, func(q *services.Queue) bool { return q.Said.Held > 0 }) {
		return false, err
	}
	_, err = d.Directory.DB.TakeTurn(ctx, "unblock", func(ctx context.Context) error {
		var failures []error
		for _, q := range ordered(s) {
			moved, err := d.unblockQueue(ctx, s, q)
			more, failures = more || moved, append(failures, err)
		}
		return errors.Join(failures...)
	})
	return more, err
}

func (d *Desk) unblockQueue(ctx context.Context, s *services.Survey, q *services.Queue) (skippedAny bool, err error) {
	for cursor := new(""); cursor != nil && q.Said.Held > 0; {
		page, err := q.Consumer.Held(ctx, q.Name, "", *cursor, web.MaxLimit)
		if err != nil {
			return skippedAny, err
		}
		for _, held := range page.Items {
			skipped, err := d.unblockAggregate(ctx, s, q, held)
			if err != nil {
				return skippedAny, fmt.Errorf("unblock %s in %s: %w", held.AggregateID, q.Name, err)
			}
			skippedAny = skippedAny || skipped
		}
		cursor = page.NextCursor
	}
	return skippedAny, nil
}

func (d *Desk) unblockAggregate(ctx context.Context, s *services.Survey, q *services.Queue, held adminapi.Held) (skipped bool, err error) {
	if held.FirstHeld <= held.WaitsFor { // its turn has come
		return false, nil
	}
	letters, err := deadletters.Letters(d.Directory.DB.FindLetters(ctx, store.FindLettersParams{OtherID: &held.AggregateID, MaxRows: adminapi.MaxBatch}))
	if err != nil {
		return false, err
	}
	letters = slices.DeleteFunc(letters, func(l opsapi.Letter) bool { return l.Queue != q.Name || l.State == opsapi.Replayed })
	for _, letter := range letters {
		number, err := d.DeadLetters.Number(ctx, letter.ID)
		if err != nil {
			return false, err
		}
		if blocks := number == held.WaitsFor; blocks && letter.State == opsapi.Discarded {
			return d.skipDiscarded(ctx, q, held, letter)
		}
	}
	overdue := d.Reconciler.Interval > 0 && time.Since(held.Since) > d.Reconciler.Grace
	if !overdue {
		return false, nil
	}
	return false, d.fetch(ctx, s, q, held.AggregateID, deadletters.MessageIDs(letters))
}

// skipDiscarded follows from a discard that is already in the audit log.
func (d *Desk) skipDiscarded(ctx context.Context, q *services.Queue, held adminapi.Held, letter opsapi.Letter) (bool, error) {
	skip := adminapi.Skip{Queue: q.Name, AggregateID: held.AggregateID, From: held.WaitsFor, Through: held.WaitsFor}
	if done, err := q.Consumer.Skip(ctx, skip); !done {
		return false, err
	}
	by := audit.Actor{Name: letter.ResolvedBy}.Because("%s: dead letter %d was discarded", numbers(skip), letter.ID)
	return true, by.Record(context.WithoutCancel(ctx), d.Directory.DB.Queries, "skip", q.Name, []string{held.AggregateID})
}

// fetch re-sends an aggregate's events that the queue's inbox has never seen and that are not in the parking lot.
// It needs no second look, as reconciliation does: later events of the same aggregate have overtaken these.
func (d *Desk) fetch(ctx context.Context, s *services.Survey, q *services.Queue, aggregateID string, parked []string) error {
	askFirstBefore, err := d.Reconciler.AskFirstBefore(ctx, q)
	if err != nil {
		return err
	}
	for _, from := range s.ProducersOf(q) {
		events, err := services.Ask(ctx, from.Service, adminapi.FindOutbox, adminapi.ID{ID: aggregateID})
		if err != nil {
			return err
		}
		inbox, err := q.Consumer.Inbox(ctx, q.Name, services.EventIDs(events))
		if err != nil {
			return err
		}
		missing := slices.DeleteFunc(events, func(e adminapi.OutboxRow) bool {
			meantForIt := e.AggregateID == aggregateID && q.Takes(e.Exchange, e.Type)
			longSent := e.PublishedAt != nil && from.Now.Sub(*e.PublishedAt) > d.Reconciler.Grace
			accountedFor := inbox[e.MessageID].Status != "" || slices.Contains(parked, e.MessageID)
			return !meantForIt || !longSent || accountedFor || e.PublishedAt.Before(askFirstBefore)
		})
		if len(missing) == 0 {
			continue
		}
		by := audit.Automatically("later events of its aggregate are held for it")
		if err := d.Reconciler.Fetch(ctx, by, q, from, missing); err != nil {
			return err
		}
	}
	return nil
}
