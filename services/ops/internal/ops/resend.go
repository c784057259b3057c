package ops

import (
	"context"
	"net/http"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/store"
)

// Resend sends retained events to one queue, whether or not it had subscribed when they were published.
func (o *Ops) Resend(ctx context.Context, by Actor, request opsapi.Resend) (opsapi.Resent, error) {
	result := opsapi.Resent{DryRun: request.DryRun}
	if !request.All && request.AggregateID == "" && request.From.IsZero() && request.To.IsZero() {
		return result, web.Refuse(http.StatusUnprocessableEntity, "Say which events: an order, a span of time, or all.")
	}
	if !request.To.IsZero() && request.To.Before(request.From) {
		return result, web.Refuse(http.StatusUnprocessableEntity, "The span of time ends before it starts.")
	}
	s, err := o.survey(ctx)
	if err != nil {
		return result, err
	}
	q := s.queue(request.Queue)
	if q == nil {
		return result, web.Refuse(http.StatusNotFound, "No service subscribes with the queue %q.", request.Queue)
	}
	producers := s.producersOf(q)
	if len(producers) == 0 {
		return result, web.Refuse(http.StatusServiceUnavailable, "The service that publishes to %s cannot be reached.", q.Name)
	}

	for _, from := range producers {
		send := func(events []adminapi.OutboxRow) error {
			events = slices.DeleteFunc(events, func(e adminapi.OutboxRow) bool {
				if !q.takes(e.Exchange, e.Type) || e.PublishedAt == nil || request.AggregateID != "" && e.AggregateID != request.AggregateID ||
					e.CreatedAt.Before(request.From) || !request.To.IsZero() && e.CreatedAt.After(request.To) {
					return true
				}
				if e.CreatedAt.Before(q.horizon()) && !request.Force {
					result.TooOld++
					return true
				}
				return false
			})
			for batch := range slices.Chunk(events, int(q.batch())) {
				sent := len(batch)
				if !request.DryRun {
					if sent, err = o.resendBatch(ctx, by, "resend", q, from, batch); err != nil {
						return err
					}
				}
				result.Sent += sent
			}
			return nil
		}
		if err := eachRetained(ctx, from, request.AggregateID, send); err != nil {
			return result, err
		}
	}
	return result, nil
}

// eachRetained passes batches of a producer's events to use: one aggregate's, or else all up to now.
func eachRetained(ctx context.Context, from producer, aggregateID string, use func([]adminapi.OutboxRow) error) error {
	if aggregateID != "" {
		events, err := from.FindOutbox(ctx, aggregateID)
		if err != nil {
			return err
		}
		if len(events) < adminapi.MaxBatch { // otherwise there may be more, and only reading everything finds them
			return use(events)
		}
	}
	for cursor := int64(0); cursor < from.Head; {
		events, err := from.Published(ctx, cursor)
		if err != nil || len(events) == 0 {
			return err
		}
		cursor = events[len(events)-1].Seq
		if err := use(events); err != nil {
			return err
		}
	}
	return nil
}

func (o *Ops) resendBatch(
	ctx context.Context, by Actor, action string, q *workQueue, from producer, events []adminapi.OutboxRow,
) (sent int, err error) {
	o.pace(ctx, q)
	result, err := from.Resend(ctx, q.Name, eventIDs(events))
	if err != nil {
		return 0, err
	}
	// These are open from now, so reconciliation sends them again if the broker loses them.
	now := time.Now()
	for i := range events {
		events[i].PublishedAt = &now
	}
	return len(result.Sent), o.inTx(context.WithoutCancel(ctx), func(ctx context.Context, queries *store.Queries) error {
		if err := openEvents(ctx, queries, q.Name, from.Name, events); err != nil {
			return err
		}
		return by.record(ctx, queries, action, q.Name, result.Sent)
	})
}
