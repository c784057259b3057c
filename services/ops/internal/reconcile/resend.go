package reconcile

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/services"
)

// resending is one request to send past events, or current states, to a queue.
type resending struct {
	*Reconciler
	opsapi.Resend
	by      audit.Actor
	queue   *services.Queue
	foreign bool
	result  opsapi.Resent
}

// resend sends retained events to one queue, whether or not it had subscribed when they were published.
func (h *Reconciler) resend(ctx context.Context, by audit.Actor, request opsapi.Resend, dryRun bool) (opsapi.Resent, error) {
	request.DryRun = dryRun
	if err := checkResend(request); err != nil {
		return opsapi.Resent{}, err
	}
	s, err := h.directory.Survey(ctx)
	if err != nil {
		return opsapi.Resent{}, err
	}
	r := &resending{Reconciler: h, Resend: request, by: by, queue: s.Queue(request.Queue), result: opsapi.Resent{DryRun: request.DryRun}}
	if r.queue == nil {
		if r.queue, r.result.Unfiltered, err = h.unlistedQueue(ctx, s, request.Queue, request.Patterns); err != nil {
			return r.result, err
		}
	}
	r.foreign = h.isForeign(s, r.queue)
	producers := s.ProducersOf(r.queue)
	if len(producers) == 0 && len(s.Unreachable) == 0 {
		return r.result, web.Refuse(http.StatusUnprocessableEntity, "No service publishes to an exchange that %s is bound to.", r.queue.Name)
	}
	if len(producers) == 0 || s.MissedProducerOf(r.queue) {
		return r.result, web.Refuse(http.StatusServiceUnavailable, "A service that publishes to %s cannot be reached.", r.queue.Name)
	}

	spellings := text.Spellings(request.AggregateID)
	for i := 0; i == 0 || i < len(spellings) && r.result.Sent+r.result.TooOld == 0; i++ {
		if len(spellings) > 0 {
			r.AggregateID = spellings[i]
		}
		if err := r.fromAll(ctx, producers); err != nil {
			return r.result, err
		}
	}
	return r.result, nil
}

func checkResend(request opsapi.Resend) error {
	byTime := !request.From.IsZero() || !request.To.IsZero()
	switch {
	case !request.All && !request.State && !byTime && request.AggregateID == "":
		return web.Refuse(http.StatusUnprocessableEntity, "Say which events: an aggregate's, a span of time, or all.")
	case request.AggregateID != "" && len(text.Spellings(request.AggregateID)) == 0 || !text.Storable(request.AggregateID):
		return web.Refuse(http.StatusUnprocessableEntity, "The aggregate's id is blank, or is not text.")
	case request.State && byTime:
		return web.Refuse(http.StatusUnprocessableEntity, "The current state has no span of time.")
	case !request.To.IsZero() && request.To.Before(request.From):
		return web.Refuse(http.StatusUnprocessableEntity, "The span of time ends before it starts.")
	}
	return nil
}

func (r *resending) fromAll(ctx context.Context, producers []services.Producer) error {
	if r.State {
		return r.states(ctx, producers)
	}
	for _, from := range producers {
		if err := r.events(ctx, from); err != nil {
			return err
		}
	}
	return nil
}

func (r *resending) events(ctx context.Context, from services.Producer) error {
	span := adminapi.Span{AggregateID: r.AggregateID, From: r.From, To: r.To}
	for cursor := int64(0); cursor < from.Head; {
		span.Cursor = cursor
		events, err := services.Ask(ctx, from.Service, adminapi.ListPublished, span)
		if err != nil || len(events) == 0 {
			return err
		}
		cursor = events[len(events)-1].Seq

		var wanted []adminapi.OutboxRow
		for _, e := range events {
			switch {
			case !span.Has(e) || !r.queue.Takes(e.Exchange, e.Type):
			case e.CreatedAt.Before(r.queue.Horizon()) && !r.Force:
				r.result.TooOld++
			case r.DryRun:
				r.result.Sent++
			default:
				wanted = append(wanted, e)
			}
		}
		for batch := range slices.Chunk(wanted, r.queue.Batch()) {
			sent, err := r.send(ctx, r.by, "resend", r.queue, from, batch)
			if r.result.Sent += sent; err == nil && !r.foreign {
				err = r.reopen(ctx, r.queue, from, batch)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *resending) states(ctx context.Context, producers []services.Producer) error {
	producers = slices.DeleteFunc(slices.Clone(producers), func(p services.Producer) bool { return !p.OffersState })
	switch {
	case len(producers) == 0:
		return web.Refuse(http.StatusUnprocessableEntity, "No service that publishes to %s offers its aggregates' state.", r.queue.Name)
	case !r.queue.Said.Refillable && !r.Force:
		return web.Refuse(http.StatusConflict, "The consumer of %s has not said that it is safe to refill, and would act on "+
			"each state as on a new event. Force it if that is what you want.", r.queue.Name)
	}
	if !r.DryRun { // the states' own ids are known only once they have been sent
		if err := r.by.Record(ctx, r.db.Queries, "resend states", r.queue.Name, []string{cmp.Or(r.AggregateID, "every aggregate")}); err != nil {
			return err
		}
	}
	for _, from := range producers {
		request := adminapi.SendState{Queue: r.queue.Name, AggregateID: r.AggregateID, Limit: r.queue.Batch(), DryRun: r.DryRun}
		for _, b := range r.queue.Bindings {
			if b.Exchange == from.Exchange {
				request.Patterns = append(request.Patterns, b.Pattern)
			}
		}
		for more := true; more; more = request.After != "" {
			next, err := r.stateBatch(ctx, from, request)
			if err != nil {
				return err
			}
			request.After = next
		}
	}
	return nil
}

func (r *resending) stateBatch(ctx context.Context, from services.Producer, request adminapi.SendState) (next string, err error) {
	if !r.DryRun {
		r.directory.Pace(ctx, r.queue)
	}
	batch, err := services.Ask(ctx, from.Service, adminapi.SendStates, request)
	if r.result.Sent += len(batch.Sent); err != nil || r.DryRun {
		return batch.Next, err
	}
	return batch.Next, r.by.Record(context.WithoutCancel(ctx), r.db.Queries, "resend", r.queue.Name, batch.Sent)
}

// Fetch re-sends a few events that are known to be gaps.
func (h *Reconciler) Fetch(ctx context.Context, by audit.Actor, q *services.Queue, from services.Producer, events []adminapi.OutboxRow) error {
	h.metrics.gaps.Add(float64(len(events)))
	if _, err := h.send(ctx, by, "reconcile", q, from, events); err != nil {
		return err
	}
	return h.reopen(ctx, q, from, events)
}

func (h *Reconciler) send(
	ctx context.Context, by audit.Actor, action string, q *services.Queue, from services.Producer, events []adminapi.OutboxRow,
) (sent int, err error) {
	h.directory.Pace(ctx, q)
	ids := services.EventIDs(events)
	err = by.Before(ctx, h.db.Queries, action, q.Name, ids, func() ([]string, error) {
		result, err := services.Ask(ctx, from.Service, adminapi.ResendEvents, adminapi.Resend{Queue: q.Name, MessageIDs: ids})
		sent = len(result.Sent)
		return result.Sent, err
	})
	return sent, err
}

// reopen has reconciliation send the events again if the broker loses the copies that have just gone.
func (h *Reconciler) reopen(ctx context.Context, q *services.Queue, from services.Producer, events []adminapi.OutboxRow) error {
	now := time.Now()
	for i := range events {
		events[i].PublishedAt = &now
	}
	return openEvents(ctx, h.db.Queries, q.Name, from.Name, events)
}
