package messaging

import (
	"context"
	"maps"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/text"
)

// WithCorrelationID returns a context whose events carry id, as do the events that follow from them.
// An id is cut to 255 bytes. Without one, an event's own message id starts a new chain.
func WithCorrelationID(ctx context.Context, id string) context.Context {
	from := lineage.From(ctx)
	from.CorrelationID, from.CausationID = text.Bounded(id, broker.MaxName), ""
	return lineage.With(ctx, from)
}

// CorrelationID returns the id that events enqueued under ctx will carry, or "" if each starts a new chain.
// In a handler it is the message's.
func CorrelationID(ctx context.Context) string { return lineage.From(ctx).CorrelationID }

// WithHeader returns a context whose events carry a header of your own, such as a tenant. It survives retries
// and replays, and passes on to the events that their handlers enqueue. An empty value removes it.
//
// An event can have 16, with names of up to 64 bytes and values of up to 512. Names that start with "x-" or
// "ce-", "CC", "BCC" and the library's own are reserved. Enqueue refuses an event that breaks these rules.
func WithHeader(ctx context.Context, name, value string) context.Context {
	from := lineage.From(ctx)
	headers := map[string]string{}
	maps.Copy(headers, from.Headers)
	headers[name] = value
	if value == "" {
		delete(headers, name)
	}
	from.Headers = headers
	return lineage.With(ctx, from)
}

// Header returns one of your own headers, or "" if there is none. In a handler it is the message's.
func Header(ctx context.Context, name string) string { return lineage.From(ctx).Headers[name] }
