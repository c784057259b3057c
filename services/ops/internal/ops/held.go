package ops

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/store"
)

// unblockEvery is how soon a discard frees an event that was held after it.
const unblockEvery = 15 * time.Second

// ordered lists the queues whose consumers take them in order, and have answered.
func (s *survey) ordered() []*workQueue {
	return slices.DeleteFunc(slices.Clone(s.queues), func(q *workQueue) bool { return !q.inOrder })
}

// Held lists a page of the aggregates whose events are held. The cursor is written queue/aggregate.
func (o *Ops) Held(ctx context.Context, paging web.Paging[string]) (opsapi.HeldList, error) {
	s, err := o.survey(ctx)
	if err != nil {
		return opsapi.HeldList{}, err
	}
	fromQueue, after, _ := strings.Cut(paging.Cursor, "/")
	var found []opsapi.Held
	more := false
	for _, q := range s.ordered() {
		if q.Name < fromQueue || more {
			continue
		}
		if q.Name != fromQueue {
			after = ""
		}
		page, err := q.consumer.Held(ctx, q.Name, "", after, paging.Limit)
		if err != nil {
			s.miss(q.Service, err)
		}
		for _, held := range page.Items {
			found = append(found, opsapi.Held{Service: q.Service, Held: held})
		}
		more = page.NextCursor != nil || len(found) > paging.Limit
	}
	list := opsapi.HeldList{Items: append([]opsapi.Held{}, found[:min(len(found), paging.Limit)]...), Unreachable: s.unreachable}
	if more {
		last := list.Items[len(list.Items)-1]
		list.NextCursor = new(last.Queue + "/" + last.AggregateID)
	}
	return list, nil
}

// Skip gives up on the events that an aggregate waits for, and returns how it stood.
func (o *Ops) Skip(ctx context.Context, by Actor, request opsapi.Skip) (opsapi.Held, error) {
	if strings.TrimSpace(request.Reason) == "" || request.AggregateID == "" {
		return opsapi.Held{}, web.Refuse(http.StatusUnprocessableEntity, "Name an aggregate and give a reason: a skipped event is never handled.")
	}
	s, err := o.survey(ctx)
	if err != nil {
		return opsapi.Held{}, err
	}
	q := s.queue(request.Queue)
	if q == nil || !q.inOrder {
		return opsapi.Held{}, web.Refuse(http.StatusNotFound, "No service that answers takes the queue %q in order.", request.Queue)
	}
	page, err := q.consumer.Held(ctx, q.Name, request.AggregateID, "", 1)
	if err != nil {
		return opsapi.Held{}, err
	}
	if len(page.Items) == 0 || page.Items[0].FirstHeld <= page.Items[0].WaitsFor {
		return opsapi.Held{}, web.Refuse(http.StatusNotFound, "No event of %q waits for a missing one in %s.", request.AggregateID, q.Name)
	}
	held := page.Items[0]
	skipped, err := o.skip(ctx, by, q, held, held.FirstHeld-1)
	if err == nil && !skipped {
		err = web.Refuse(http.StatusConflict, "Number %d has just been handled or skipped. Look again.", held.WaitsFor)
	}
	return opsapi.Held{Service: q.Service, Held: held}, err
}

func (o *Ops) skip(ctx context.Context, by Actor, q *workQueue, held adminapi.Held, through int64) (bool, error) {
	skipped, err := q.consumer.Skip(ctx, adminapi.Skip{
		Queue: q.Name, AggregateID: held.AggregateID, From: held.WaitsFor, Through: through,
	})
	if !skipped {
		return false, err
	}
	by.Reason = fmt.Sprintf("numbers %d to %d: %s", held.WaitsFor, through, by.Reason)
	return true, by.record(context.WithoutCancel(ctx), o.queries, "skip", q.Name, []string{held.AggregateID})
}

// unblock goes through the held aggregates. It skips an event whose dead letter has been discarded, and
// fetches one that is nowhere to be found.
func (o *Ops) unblock(ctx context.Context) (more bool, err error) {
	asking, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	s, err := o.survey(asking)
	if err != nil || !slices.ContainsFunc(s.queues, func(q *workQueue) bool { return q.held > 0 }) {
		return false, err
	}
	_, err = o.takeTurn(ctx, "unblock", func(ctx context.Context) error {
		var failures []error
		for _, q := range s.ordered() {
			moved, err := o.unblockQueue(ctx, s, q)
			more, failures = more || moved, append(failures, err)
		}
		return errors.Join(failures...)
	})
	return more, err
}

func (o *Ops) unblockQueue(ctx context.Context, s *survey, q *workQueue) (skippedAny bool, err error) {
	for cursor := new(""); cursor != nil && q.held > 0; {
		page, err := q.consumer.Held(ctx, q.Name, "", *cursor, web.MaxLimit)
		if err != nil {
			return skippedAny, err
		}
		for _, held := range page.Items {
			skipped, err := o.unblockAggregate(ctx, s, q, held)
			if err != nil {
				return skippedAny, fmt.Errorf("unblock %s in %s: %w", held.AggregateID, q.Name, err)
			}
			skippedAny = skippedAny || skipped
		}
		cursor = page.NextCursor
	}
	return skippedAny, nil
}

func (o *Ops) unblockAggregate(ctx context.Context, s *survey, q *workQueue, held adminapi.Held) (skipped bool, err error) {
	if held.FirstHeld <= held.WaitsFor { // its turn has come
		return false, nil
	}
	letters, err := asLetters(o.queries.FindLetters(ctx, store.FindLettersParams{OtherID: &held.AggregateID, MaxRows: adminapi.MaxBatch}))
	if err != nil {
		return false, err
	}
	letters = slices.DeleteFunc(letters, func(l opsapi.Letter) bool { return l.Queue != q.Name || l.State == opsapi.Replayed })
	for _, letter := range letters {
		contents, err := o.contents(ctx, letter.ID)
		if err != nil {
			return false, err
		}
		if blocks := contents[letter.ID].Message.Number() == held.WaitsFor; blocks && letter.State == opsapi.Discarded {
			return o.skip(ctx, Actor{letter.ResolvedBy, fmt.Sprint("dead letter ", letter.ID, " was discarded")}, q, held, held.WaitsFor)
		}
	}
	overdue := o.settings.ReconcileInterval > 0 && time.Since(held.Since) > o.settings.ReconcileGrace
	if !overdue {
		return false, nil
	}
	return false, o.fetch(ctx, s, q, held.AggregateID, messageIDs(letters))
}

// fetch re-sends an aggregate's events that the queue's inbox has never seen and that are not in the parking lot.
// It does not wait for the queue to empty, as reconciliation does: later events have overtaken these.
func (o *Ops) fetch(ctx context.Context, s *survey, q *workQueue, aggregateID string, parked []string) error {
	for _, from := range s.producersOf(q) {
		events, err := from.FindOutbox(ctx, aggregateID)
		if err != nil {
			return err
		}
		inbox, err := q.consumer.Inbox(ctx, q.Name, eventIDs(events))
		if err != nil {
			return err
		}
		missing := slices.DeleteFunc(events, func(e adminapi.OutboxRow) bool {
			meantForIt := e.AggregateID == aggregateID && q.takes(e.Exchange, e.Type)
			longSent := e.PublishedAt != nil && from.now.Sub(*e.PublishedAt) > o.settings.ReconcileGrace
			accountedFor := inbox[e.MessageID].Status != "" || slices.Contains(parked, e.MessageID)
			return !meantForIt || !longSent || accountedFor
		})
		if len(missing) == 0 {
			continue
		}
		o.metrics.gaps.Add(float64(len(missing)))
		by := Actor{Automatic, "later events of its aggregate are held for it"}
		if _, err := o.resendBatch(ctx, by, "reconcile", q, from, missing); err != nil {
			return err
		}
	}
	return nil
}
