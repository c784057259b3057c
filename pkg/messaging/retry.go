package messaging

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/retry"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/messaging/internal/dispatch"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// retrier decides what becomes of messages whose transaction has rolled back. Nothing is ever nacked or
// dropped: a message runs again, or a copy of it goes to a retry queue or the dead-letter exchange.
type retrier struct {
	*subscriber
	stream    *broker.Stream
	forwarder *broker.Forwarder
}

// afterFailure spends an attempt only when one message is to blame. Otherwise it has the batch run again.
func (r *retrier) afterFailure(ctx context.Context, batch []*delivery, cause error) dispatch.Outcome {
	d, blame := batch[0], transaction.BlameOf(cause)
	switch {
	case ctx.Err() != nil: // a shutdown, which hands it back to the queue
		return dispatch.Again
	case blame == transaction.BlameOutage:
		r.report(ctx, slog.LevelWarn, "waiting for the database", d, slog.Any("error", cause))
		return dispatch.Pause
	case len(batch) > 1: // any of them may be at fault, so each runs alone
		return dispatch.Again
	case blame == transaction.BlameUnknown:
		d.ticket.Suspect = true // so that a probe watches its next run
		return dispatch.Again
	case blame == transaction.BlameLock:
		d.ticket.Suspect = true // so that such messages cannot take every worker
		r.report(ctx, slog.LevelWarn, "waiting for someone else's lock", d, slog.Any("error", cause))
		return dispatch.Later
	}

	f := r.judge(d, cause)
	if err := r.record(ctx, f); err != nil { // then the database was probably the cause after all
		r.report(ctx, slog.LevelWarn, "waiting for the database", d, slog.Any("error", err))
		return dispatch.Pause
	}
	r.passOn(ctx, f)
	return dispatch.Done
}

// failure is a spent attempt, and what follows from it.
type failure struct {
	broker.Failure
	delivery *delivery
	cause    error
	// Without retry, the message is dead-lettered.
	retry bool
	delay time.Duration
}

func (r *retrier) judge(d *delivery, cause error) failure {
	f := failure{delivery: d, cause: cause, Failure: broker.Failure{
		Queue:    r.queue,
		Reason:   broker.ReasonFailed,
		Error:    text.Bounded(cause.Error(), broker.MaxError),
		Attempts: d.Attempt(),
	}}
	if d.unreadable != nil {
		f.Reason = broker.ReasonUnreadable
		return f
	}
	f.delay, f.retry = retry.Delays(r.options.RetryDelays).After(d.Attempt(), cause)
	return f
}

// record notes the failure in the inbox, for operators. Such a row is claimed again: only "processed" makes
// a duplicate.
func (r *retrier) record(ctx context.Context, f failure) error {
	d := f.delivery
	if !broker.ValidMessageID(d.ID) {
		return nil
	}
	status := adminapi.InboxDeadLettered
	if f.retry {
		status = adminapi.InboxRetrying
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err := r.db.queries().RecordFailure(ctx, store.RecordFailureParams{
		MessageID:      d.ID,
		Queue:          r.queue,
		Type:           text.Bounded(d.Type, broker.MaxName),
		AggregateID:    d.aggregateID,
		AggregateOwner: d.Owner(),
		Status:         status,
		LastError:      f.Error,
		Delay:          f.delay,
	})
	if err != nil {
		return fmt.Errorf("record the failure: %w", err)
	}
	return nil
}

// passOn sends the copy, and acks the original only once the broker has confirmed that. A retry queue has no
// consumer: the copy waits there until it expires, back into this queue and no other.
func (r *retrier) passOn(ctx context.Context, f failure) {
	d := f.delivery
	d.failed = true
	next := broker.Outgoing{Message: d.Message, Failure: &f.Failure}
	if f.retry {
		next.RoutingKey = broker.RetryQueue(r.queue, f.delay)
	} else {
		next.Exchange, next.RoutingKey = broker.DeadLetterExchange, d.Type
	}
	r.forwarder.Send(broker.Copy{
		Outgoing: next,
		Confirmed: func() {
			r.reportPassedOn(ctx, f)
			r.ack(r.stream, d)
		},
		Delayed: func(err error) {
			r.report(ctx, slog.LevelWarn, "cannot pass on a failed message yet", d, slog.Any("error", err))
		},
	})
}

func (r *retrier) reportPassedOn(ctx context.Context, f failure) {
	r.metrics.Failures.Inc()
	if errors.Is(f.cause, errGuard) {
		r.metrics.RejectedGuards.Inc()
	}
	why := slog.String("error", f.Error)
	if f.retry {
		r.metrics.Retries.Inc()
		delay := slog.String("delay", f.delay.String())
		r.report(ctx, slog.LevelWarn, "message failed; it will be retried", f.delivery, why, delay)
		return
	}
	r.metrics.DeadLetters[f.Reason].Inc()
	r.report(ctx, slog.LevelError, "message dead-lettered", f.delivery, why, slog.String("reason", f.Reason))
}
