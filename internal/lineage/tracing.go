package lineage

import (
	"context"
	"crypto/rand"
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.37.0"
	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/text"
)

const (
	// maxTracestate is what the W3C recommendation obliges a carrier to keep.
	maxTracestate = 512
	maxStatus     = 256
)

// StartSpan begins a span.
func StartSpan(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	return otel.Tracer("example.com/orderflow").Start(ctx, name, options...)
}

// EndSpan ends a span, as failed if err is set.
func EndSpan(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, text.Bounded(err.Error(), maxStatus))
		span.SetAttributes(errorType(err))
	}
	span.End()
}

// errorType is the SQLSTATE, "timeout", or else the Go type of the innermost error.
func errorType(err error) attribute.KeyValue {
	var refused interface{ SQLState() string }
	switch {
	case errors.As(err, &refused):
		return semconv.ErrorTypeKey.String(refused.SQLState())
	case errors.Is(err, context.DeadlineExceeded):
		return semconv.ErrorTypeKey.String("timeout")
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return semconv.ErrorType(err)
}

// EnsureTrace returns ctx within a trace, making one up if need be. Logs and messages then share a trace id
// even when no spans are recorded.
func EnsureTrace(ctx context.Context) context.Context {
	if trace.SpanContextFromContext(ctx).IsValid() {
		return ctx
	}
	config := trace.SpanContextConfig{TraceFlags: trace.FlagsSampled}
	_, _ = rand.Read(config.TraceID[:])
	_, _ = rand.Read(config.SpanID[:])
	return trace.ContextWithSpanContext(ctx, trace.NewSpanContext(config))
}

// ChosenPropagator is a global propagator that a program has set on purpose, even if it carries nothing.
type ChosenPropagator struct{ propagation.TextMapPropagator }

// HTTPPropagator is OpenTelemetry's global one, or W3C trace context in a program that has set none.
func HTTPPropagator() propagation.TextMapPropagator {
	global := otel.GetTextMapPropagator()
	if _, chosen := global.(ChosenPropagator); chosen || len(global.Fields()) > 0 {
		return global
	}
	return propagation.TraceContext{}
}

// SaveTrace returns the W3C headers of ctx's span.
func SaveTrace(ctx context.Context) (traceparent, tracestate string) {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(EnsureTrace(ctx), carrier)
	if len(carrier["tracestate"]) > maxTracestate {
		return carrier["traceparent"], ""
	}
	return carrier["traceparent"], carrier["tracestate"]
}

// RestoreTrace returns ctx under a saved span. It ignores headers that it cannot parse.
func RestoreTrace(ctx context.Context, traceparent, tracestate string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent, "tracestate": tracestate})
}
