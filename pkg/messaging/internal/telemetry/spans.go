package telemetry

import (
	"context"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.37.0"
	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/text"
)

// The span that creates a message is saved in its outbox row. Every send and every attempt to process it
// is a child of that span, so one trace survives restarts, retries and replays.

// CreateSpan records the making of a message, and returns the W3C headers to save with it.
func CreateSpan(ctx context.Context, exchange string, m broker.Message) (traceparent, tracestate string) {
	ctx, span := lineage.StartSpan(ctx, "create "+exchange, trace.WithSpanKind(trace.SpanKindProducer))
	defer span.End()
	describe(span, semconv.MessagingOperationTypeCreate, m, exchange, m.Type)
	return lineage.SaveTrace(ctx)
}

// sendSpan records one attempt to publish.
func sendSpan(ctx context.Context, m broker.Outgoing, began time.Time, result error) {
	_, span := lineage.StartSpan(ctx, "send "+m.Exchange,
		trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(began))
	describe(span, semconv.MessagingOperationTypeSend, m.Message, m.Exchange, m.RoutingKey)
	lineage.EndSpan(span, result)
}

// StartProcessSpan begins one attempt to handle a message.
func StartProcessSpan(ctx context.Context, queue string, d *broker.Delivery) trace.Span {
	_, span := lineage.StartSpan(InTraceOf(ctx, d.Message), "process "+queue, trace.WithSpanKind(trace.SpanKindConsumer))
	describe(span, semconv.MessagingOperationTypeProcess, d.Message, d.Exchange, d.RoutingKey, queue)
	return span
}

// EndProcessSpan ends it, with its transaction.
func EndProcessSpan(span trace.Span, attempt int, duplicate bool, result error) {
	if span.IsRecording() {
		span.SetAttributes(attribute.Int("messaging.attempt", attempt), attribute.Bool("messaging.duplicate", duplicate))
	}
	lineage.EndSpan(span, result)
}

// InTraceOf returns ctx within the message's trace.
func InTraceOf(ctx context.Context, m broker.Message) context.Context {
	return lineage.RestoreTrace(ctx, m.Headers[broker.HeaderTraceparent], m.Headers[broker.HeaderTracestate])
}

// describe takes the exchange, the routing key and, for a consumer, the queue. The convention for RabbitMQ joins them
// with colons, without those that are empty or repeated.
func describe(span trace.Span, operation attribute.KeyValue, m broker.Message, route ...string) {
	if !span.IsRecording() {
		return
	}
	parts := slices.DeleteFunc(slices.Clone(route), func(part string) bool { return part == "" })
	destination := text.Bounded(strings.Join(slices.Compact(parts), ":"), len(route)*broker.MaxName)
	span.SetAttributes(
		semconv.MessagingSystemRabbitMQ,
		operation,
		semconv.MessagingOperationName(operation.Value.AsString()),
		semconv.MessagingDestinationName(destination),
		semconv.MessagingRabbitMQDestinationRoutingKey(text.Bounded(m.Type, broker.MaxName)),
		semconv.MessagingMessageID(m.ID),
		semconv.MessagingMessageConversationID(text.Bounded(m.CorrelationID, broker.MaxName)),
	)
}
