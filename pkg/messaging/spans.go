package messaging

import (
	"context"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.37.0"
	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/pkg/messaging/internal/broker"
)

// The span that creates a message is saved in its outbox row. Every send and every attempt to process it
// is a child of that span, so one trace survives restarts, retries and replays.

func startCreateSpan(ctx context.Context, exchange, eventType string, id uuid.UUID, correlationID string) (context.Context, trace.Span) {
	ctx, span := tracing.Start(ctx, "create "+exchange, trace.WithSpanKind(trace.SpanKindProducer))
	if span.IsRecording() {
		describe(span, semconv.MessagingOperationTypeCreate, exchange, broker.Message{ID: id.String(), Type: eventType, CorrelationID: correlationID})
	}
	return ctx, span
}

func recordSendSpan(ctx context.Context, m broker.Outgoing, began time.Time, result error) {
	ctx = tracing.Restore(ctx, m.Headers[broker.HeaderTraceparent], m.Headers[broker.HeaderTracestate])
	_, span := tracing.Start(ctx, "send "+m.Exchange, trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(began))
	if span.IsRecording() {
		describe(span, semconv.MessagingOperationTypeSend, m.Exchange, m.Message)
	}
	tracing.End(span, result)
}

// startProcessSpans returns a context for each delivery. The spans end together, with their transaction.
func (c *consumer) startProcessSpans(ctx context.Context, batch []*delivery) (_ []context.Context, end func(duplicate map[string]bool, err error)) {
	contexts, spans := make([]context.Context, len(batch)), make([]trace.Span, len(batch))
	for i, d := range batch {
		contexts[i], spans[i] = tracing.Start(d.traced(ctx), "process "+c.queue, trace.WithSpanKind(trace.SpanKindConsumer))
	}
	return contexts, func(duplicate map[string]bool, err error) {
		for i, d := range batch {
			if spans[i].IsRecording() {
				describe(spans[i], semconv.MessagingOperationTypeProcess, c.queue, d.Message)
				spans[i].SetAttributes(attribute.Int("messaging.attempt", d.attempt()), attribute.Bool("messaging.duplicate", duplicate[d.ID]))
			}
			tracing.End(spans[i], err)
		}
	}
}

func describe(span trace.Span, operation attribute.KeyValue, destination string, m broker.Message) {
	span.SetAttributes(
		semconv.MessagingSystemRabbitMQ, operation, semconv.MessagingOperationName(operation.Value.AsString()),
		semconv.MessagingDestinationName(destination), semconv.MessagingRabbitMQDestinationRoutingKey(m.Type),
		semconv.MessagingMessageID(m.ID), semconv.MessagingMessageConversationID(text.Bounded(m.CorrelationID, broker.MaxName)),
	)
}
