// Package tracing carries a trace through database rows and message headers. Spans go to OpenTelemetry's
// global provider, which does nothing until a program installs one.
package tracing

import (
	"context"
	"crypto/rand"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/text"
)

const (
	// maxTracestate is what the W3C recommendation obliges a carrier to keep.
	maxTracestate = 512
	maxStatus     = 256
)

// Start begins a span.
func Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	return otel.Tracer("example.com/orderflow").Start(ctx, name, options...)
}

// End ends a span, as failed if err is set.
func End(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, text.Bounded(err.Error(), maxStatus))
	}
	span.End()
}

// Ensure returns ctx within a trace, making one up if need be. Logs and messages then share a trace id
// even when no spans are recorded.
func Ensure(ctx context.Context) context.Context {
	if trace.SpanContextFromContext(ctx).IsValid() {
		return ctx
	}
	config := trace.SpanContextConfig{TraceFlags: trace.FlagsSampled}
	_, _ = rand.Read(config.TraceID[:])
	_, _ = rand.Read(config.SpanID[:])
	return trace.ContextWithSpanContext(ctx, trace.NewSpanContext(config))
}

// Save returns the W3C headers of ctx's span.
func Save(ctx context.Context) (traceparent, tracestate string) {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(Ensure(ctx), carrier)
	if len(carrier["tracestate"]) > maxTracestate {
		return carrier["traceparent"], ""
	}
	return carrier["traceparent"], carrier["tracestate"]
}

// Restore returns ctx under a saved span. It ignores headers that it cannot parse.
func Restore(ctx context.Context, traceparent, tracestate string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent, "tracestate": tracestate})
}
