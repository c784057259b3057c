package messaging

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// failure is a delivery that failed, and what becomes of it.
type failure struct {
	delivery *delivery
	broker.Failure
	guarded bool
	retry   bool
	delay   time.Duration
}

func (c *consumer) judge(d *delivery, cause error) failure {
	f := failure{delivery: d, guarded: errors.Is(cause, errGuard), Failure: broker.Failure{
		Queue: c.queue, Reason: broker.ReasonFailed, Error: text.Bounded(cause.Error(), broker.MaxError), Attempts: d.attempt(),
	}}
	switch delays := c.bus.config.RetryDelays; {
	case d.unreadable != nil:
		f.Reason = broker.ReasonUnreadable
	case errors.As(cause, new(permanentError)) || postgres.BadData(cause):
	case d.attempt() <= len(delays):
		f.retry, f.delay = true, delays[d.attempt()-1]
	}
	return f
}

// record notes the failure in the inbox, after the rollback. Such a row is claimed again; only
// "processed" makes a duplicate.
func (c *consumer) record(ctx context.Context, f failure) error {
	d := f.delivery
	if !validMessageID(d.ID) {
		return nil
	}
	status := adminapi.InboxDeadLettered
	if f.retry {
		status = adminapi.InboxRetrying
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := store.New(c.bus.pool).RecordFailure(ctx, store.RecordFailureParams{
		MessageID: d.ID, Queue: c.queue, Type: text.Bounded(d.Type, broker.MaxName), AggregateID: d.aggregateID,
		Status: status, LastError: f.Error, Delay: f.delay,
	}); err != nil {
		return fmt.Errorf("record the failure: %w", err)
	}
	return nil
}

// reroute sends each failure to its retry queue or the dead-letter exchange, and only after the confirm
// lets the original be acked. It runs beside the workers, so a broker alarm that stops it does not stop them.
func (c *consumer) reroute(ctx context.Context, failures <-chan failure, sent chan<- *delivery) {
	sender := &broker.Sender{Dialer: c.bus.dialer, Name: c.bus.config.Name + " retries", Topology: c.topology}
	defer sender.Close()
	var batch []failure
	for waits := loop.Backoff(); ; {
		if len(batch) == 0 {
			select {
			case <-ctx.Done():
				return
			case f := <-failures:
				batch = append(batch, f)
				waits.Reset()
			}
		}
		for len(failures) > 0 && len(batch) < maxBatch {
			batch = append(batch, <-failures)
		}
		if batch = c.sendFailures(ctx, sender, batch, sent); len(batch) > 0 && !loop.Sleep(ctx, waits.NextBackOff()) {
			return
		}
	}
}

func (c *consumer) sendFailures(ctx context.Context, sender *broker.Sender, batch []failure, sent chan<- *delivery) (unsent []failure) {
	messages := make([]broker.Outgoing, len(batch))
	for i, f := range batch {
		messages[i] = broker.Outgoing{Message: f.delivery.Message, Failure: &f.Failure}
		if f.retry {
			messages[i].RoutingKey = broker.RetryQueue(c.queue, f.delay)
		} else {
			messages[i].Exchange, messages[i].RoutingKey = broker.DeadLetterExchange, f.delivery.Type
		}
	}
	for i, err := range sender.Send(ctx, messages) {
		f := batch[i]
		if err != nil {
			c.report(ctx, slog.LevelWarn, "cannot pass on a failed message yet", f.delivery, slog.Any("error", err))
			unsent = append(unsent, f)
			continue
		}
		c.metrics.failed(f)
		if f.retry {
			c.report(ctx, slog.LevelWarn, "message failed; it will be retried", f.delivery,
				slog.String("error", f.Error), slog.String("delay", f.delay.String()))
		} else {
			c.report(ctx, slog.LevelError, "message dead-lettered", f.delivery,
				slog.String("error", f.Error), slog.String("reason", f.Reason))
		}
		sent <- f.delivery
	}
	return unsent
}
