package messaging

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// maxBody is the largest message that RabbitMQ takes by default.
const maxBody = 16 << 20

// Event is a fact that one service tells others. Its JSON form is the message body. Define it on a struct
// type with value receivers. Two more methods are optional:
//
//	SchemaVersion() int   the version of the body's shape (default 1); subscribers dead-letter a higher one
//	Validate() error      called on receipt; an error dead-letters the message as unreadable
type Event interface {
	// EventType is the routing key, such as "order.created". It must not depend on the value.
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

// Enqueue writes the event to the outbox in tx. It is published if and only if tx commits. Inside a
// handler, it carries on the handled message's correlation id and names that message as its cause.
func Enqueue(ctx context.Context, tx Tx, event Event) error {
	bus := tx.state().bus
	if bus.relay == nil {
		return errors.New("messaging: Enqueue needs Config.Exchange")
	}
	body, err := json.Marshal(event)
	if err != nil {
		return fmt.Errorf("encode %s: %w", event.EventType(), err)
	}
	if len(body) > maxBody {
		return Permanent(fmt.Errorf("%s is %d bytes; the limit is %d", event.EventType(), len(body), maxBody))
	}
	if !validName(event.EventType()) || !validName(event.AggregateID()) {
		return Permanent(fmt.Errorf("the type and aggregate id of %T must be text of 1 to %d bytes", event, broker.MaxName))
	}

	id := uuid.Must(uuid.NewV7())
	from, _ := ctx.Value(lineageKey{}).(lineage)
	correlationID := cmp.Or(from.correlationID, id.String())
	ctx, span := startCreateSpan(ctx, bus.config.Exchange, event.EventType(), id, correlationID)
	defer span.End()
	traceparent, tracestate := tracing.Save(ctx)

	tx.AfterCommit(bus.relay.notify)
	return store.New(tx.Deferred()).Enqueue(ctx, store.EnqueueParams{
		MessageID: id, Exchange: bus.config.Exchange, Type: event.EventType(), SchemaVersion: int32(schemaVersion(event)),
		AggregateID: event.AggregateID(), CorrelationID: correlationID, CausationID: cmp.Or(from.causationID, correlationID),
		Traceparent: traceparent, Tracestate: tracestate, Body: body,
	})
}

func validName(s string) bool { return s != "" && len(s) <= broker.MaxName && text.Storable(s) }

type lineageKey struct{}

// lineage is where the work in a context came from.
type lineage struct{ correlationID, causationID string }

// WithCorrelationID returns a context whose events carry id, as do the events that follow from them.
// An id is cut to 255 bytes. Without one, an event's own message id starts a new chain.
func WithCorrelationID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, lineageKey{}, lineage{correlationID: text.Bounded(id, broker.MaxName)})
}
