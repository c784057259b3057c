package messaging

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/retry"
)

// Message is an event as a handler receives it. [Header] reads the headers of your own that came with it.
type Message[T Event] struct {
	// ID is the same on every retry, replay and re-send.
	ID            string
	CorrelationID string
	// Attempt counts from 1, and rises only after a failure of the handler.
	Attempt int
	Event   T

	// CausationID is the id of the message that led to this one, or else the correlation id.
	CausationID string
	// Time is when the event was written, by its producer's clock. It is zero if the producer did not say.
	Time time.Time
	// SchemaVersion is the version that the body was written in, which may be older than T's.
	SchemaVersion int
}

// Handler handles one type of event. Make one with [On].
type Handler struct {
	eventType string
	version   int
	sequenced bool
	// bind decodes a delivery's body, and returns the event and the call that will handle it.
	bind func(*broker.Delivery) (Event, handlerCall, error)
}

type handlerCall func(context.Context, Tx) error

// On makes a handler from a function. The function's writes to tx commit with the inbox row, or not at
// all. Each message has a transaction of its own, unless its queue sets [Options.SharedTx]. Return when ctx ends.
func On[T Event](handle func(ctx context.Context, tx Tx, m Message[T]) error) Handler {
	var zero T
	decode := func(body []byte) (event T, err error) {
		err = payload.Decode(body, &event)
		return event, err
	}
	return newHandler(zero, decode, handle)
}

// OnLike is [On] for code that learns an event's type only when it runs, as package workflow does. The event of each message
// has the same Go type as example.
func OnLike(example Event, handle func(ctx context.Context, tx Tx, m Message[Event]) error) Handler {
	decode := func(body []byte) (Event, error) {
		event := reflect.New(reflect.TypeOf(example))
		into := event.Interface()
		err := payload.Decode(body, &into)
		return event.Elem().Interface().(Event), err
	}
	return newHandler(example, decode, handle)
}

func newHandler[T Event](example T, decode func([]byte) (T, error), handle func(context.Context, Tx, Message[T]) error) Handler {
	bind := func(d *broker.Delivery) (Event, handlerCall, error) {
		version, _ := d.SchemaVersion()
		m := Message[T]{
			ID:            d.ID,
			CorrelationID: d.Correlation(),
			Attempt:       d.Attempt(),
			CausationID:   d.Causation(),
			Time:          d.Time(),
			SchemaVersion: version,
		}
		body, err := jsonText(d.Body)
		if err != nil {
			return nil, nil, err
		}
		m.Event, err = decode(body)
		if err := guard.Defuse(err); err != nil {
			return nil, nil, fmt.Errorf("the body is not a JSON %s: %w", d.Type, err)
		}
		return m.Event, func(ctx context.Context, tx Tx) error { return handle(ctx, tx, m) }, nil
	}
	_, hasSequence := Event(example).(sequenced)
	return Handler{eventType: example.EventType(), version: schemaVersion(example), sequenced: hasSequence, bind: bind}
}

// Permanent marks an error that no retry can cure, so the message is dead-lettered at once. PostgreSQL's
// data exceptions (SQLSTATE class 22) count as permanent without it. Permanent(nil) is nil.
func Permanent(err error) error { return retry.Permanent(err) }
