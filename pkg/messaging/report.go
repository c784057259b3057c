package messaging

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/telemetry"
)

// report logs a line about a message.
func (s *subscriber) report(ctx context.Context, level slog.Level, what string, d *delivery, more ...slog.Attr) {
	if !s.log.Enabled(ctx, level) {
		return
	}
	if d.span != nil {
		ctx = trace.ContextWithSpan(ctx, d.span)
	} else {
		ctx = telemetry.InTraceOf(ctx, d.Message)
	}
	s.log.LogAttrs(ctx, level, what, append([]slog.Attr{
		slog.String("message_id", d.ID),
		slog.String("correlation_id", d.CorrelationID),
		slog.String("causation_id", d.Headers[broker.HeaderCausationID]),
		slog.String("routing_key", d.Type),
		slog.String("aggregate_id", d.aggregateID),
		slog.Int("attempt", d.Attempt()),
		slog.Bool("redelivered", d.Redelivered),
	}, more...)...)
}

// observe starts a span for each message of a transaction. Call the result with that transaction's error.
func (s *subscriber) observe(ctx context.Context, batch []*delivery) (finish func(error)) {
	began := time.Now()
	for _, d := range batch {
		d.span = telemetry.StartProcessSpan(ctx, s.queue, d.Delivery)
	}
	return func(err error) {
		for _, d := range batch {
			telemetry.EndProcessSpan(d.span, d.Attempt(), d.fate == fateDuplicate, err)
		}
		if err != nil {
			s.metrics.FailedTransactions.Inc()
			return
		}
		took := time.Since(began)
		for _, d := range batch {
			s.reportCommitted(ctx, d, took)
		}
	}
}

func (s *subscriber) reportCommitted(ctx context.Context, d *delivery, took time.Duration) {
	switch d.fate {
	case fateDuplicate:
		s.metrics.Duplicates.Inc()
		s.report(ctx, slog.LevelInfo, "duplicate ignored", d)
		return
	case fateHeld:
		s.metrics.Held.Inc()
		s.report(ctx, slog.LevelInfo, "message held for its turn", d, slog.Int64("number", d.number))
		return
	case fatePassedOver:
		s.metrics.PassedOver.Inc()
		s.report(ctx, slog.LevelInfo, "message passed over", d, slog.String("reason", d.passedOver))
		return
	}
	s.metrics.Successes.Inc()
	s.metrics.HandlingTime.Observe(took.Seconds())
	if written := d.Time(); !written.IsZero() {
		s.metrics.EffectTime.Observe(max(time.Since(written), 0).Seconds())
	}
	s.report(ctx, slog.LevelInfo, "message handled", d)
}
