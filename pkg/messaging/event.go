package messaging

import (
	"context"
	"maps"
	"time"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/text"
)

// Event is a fact that one service tells others. Its JSON form is the message body. Define it on a struct
// type with value receivers. More methods are optional:
//
//	SchemaVersion() int    the version of the body's shape (default 1); subscribers dead-letter a higher one
//	Validate() error       called on receipt; an error dead-letters the message as unreadable
//	Sequence() (number int64, began time.Time)
//	                       its number within its aggregate, from 1 with no gaps, and when that aggregate began;
//	                       [Options.InOrder] needs it
//	Exchange() string      where it goes, in place of Config.Exchange; a command names its receiver's
//	BusinessKey() string   a queue handles one message of each type and key, whatever their ids
type Event interface {
	// EventType is the routing key, such as "parcel.scanned". It must not depend on the value.
	EventType() string
	// AggregateID names the thing that changed. A process handles one aggregate's messages one at a time.
	AggregateID() string
}

func schemaVersion(event Event) int {
	if versioned, ok := event.(interface{ SchemaVersion() int }); ok {
		return versioned.SchemaVersion()
	}
	return 1
}

type sequenced interface {
	Sequence() (number int64, began time.Time)
}

func businessKey(event Event) string {
	if keyed, ok := event.(interface{ BusinessKey() string }); ok {
		return keyed.BusinessKey()
	}
	return ""
}

func validate(event Event) error {
	if validated, ok := event.(interface{ Validate() error }); ok {
		return guard.Defuse(validated.Validate())
	}
	return nil
}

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
