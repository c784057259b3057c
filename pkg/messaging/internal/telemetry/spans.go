package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.37.0"
	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/pkg/messaging/internal/broker"
)

// The span that creates a message is saved in its outbox row. Every send and every attempt to process it
// is a child of that span, so one trace survives restarts, retries and replays.

// CreateSpan records the making of a message, and returns the W3C headers to save with it.
func CreateSpan(ctx context.Context, exchange string, m broker.Message) (traceparent, tracestate string) {
	ctx, span := tracing.Start(ctx, "create "+exchange, trace.WithSpanKind(trace.SpanKindProducer))
	defer span.End()
	describe(span, semconv.MessagingOperationTypeCreate, exchange, m)
	return tracing.Save(ctx)
}

// sendSpan records one attempt to publish.
func sendSpan(ctx context.Context, m broker.Outgoing, began time.Time, result error) {
	_, span := tracing.Start(ctx, "send "+m.Exchange,
		trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(began))
	describe(span, semconv.MessagingOperationTypeSend, m.Exchange, m.Message)
	tracing.End(span, result)
}

// StartProcessSpan begins one attempt to handle a message.
func StartProcessSpan(ctx context.Context, queue string, m broker.Message) trace.Span {
	_, span := tracing.Start(InTraceOf(ctx, m), "process "+queue, trace.WithSpanKind(trace.SpanKindConsumer))
	describe(span, semconv.MessagingOperationTypeProcess, queue, m)
	return span
}

// EndProcessSpan ends it, with its transaction.
func EndProcessSpan(span trace.Span, attempt int, duplicate bool, result error) {
	if span.IsRecording() {
		span.SetAttributes(attribute.Int("messaging.attempt", attempt), attribute.Bool("messaging.duplicate", duplicate))
	}
	tracing.End(span, result)
}

// InTraceOf returns ctx within the message's trace.
func InTraceOf(ctx context.Context, m broker.Message) context.Context {
	return tracing.Restore(ctx, m.Headers[broker.HeaderTraceparent], m.Headers[broker.HeaderTracestate])
}

func describe(span trace.Span, operation attribute.KeyValue, destination string, m broker.Message) {
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(
		semconv.MessagingSystemRabbitMQ,
		operation,
		semconv.MessagingOperationName(operation.Value.AsString()),
		semconv.MessagingDestinationName(destination),
		semconv.MessagingRabbitMQDestinationRoutingKey(m.Type),
		semconv.MessagingMessageID(m.ID),
		semconv.MessagingMessageConversationID(text.Bounded(m.CorrelationID, broker.MaxName)),
	)
}
