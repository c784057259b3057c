package messaging

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"unicode/utf8"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging/internal/broker"
)

// maxMessageID is in characters.
const maxMessageID = 128

// Message is an event as a handler receives it.
type Message[T Event] struct {
	// ID is the same on every retry, replay and re-send.
	ID            string
	CorrelationID string
	// Attempt counts from 1, and rises only after a failure of the handler.
	Attempt int
	Event   T
}

// Handler handles one type of event. Make one with [On].
type Handler struct {
	eventType string
	version   int
	// bind decodes the body, and sets the delivery's aggregate id and call.
	bind func(*delivery) error
}

// On makes a handler from a function. The function's writes to tx commit with the inbox row, or not at
// all. Several messages may share tx, so leave its settings alone. Return when ctx ends.
func On[T Event](handle func(ctx context.Context, tx Tx, m Message[T]) error) Handler {
	var zero T
	return Handler{eventType: zero.EventType(), version: schemaVersion(zero), bind: func(d *delivery) error {
		m := Message[T]{ID: d.ID, CorrelationID: d.correlationID(), Attempt: d.attempt()}
		if err := json.Unmarshal(d.Body, &m.Event); err != nil {
			return fmt.Errorf("the body is not a JSON %s: %w", d.Type, err)
		}
		if !validName(m.Event.AggregateID()) {
			return fmt.Errorf("the body's aggregate id must be text of 1 to %d bytes", broker.MaxName)
		}
		d.aggregateID = m.Event.AggregateID()
		if event, ok := Event(m.Event).(interface{ Validate() error }); ok {
			if err := event.Validate(); err != nil {
				return fmt.Errorf("the body is not a valid %s: %w", d.Type, err)
			}
		}
		d.call = func(ctx context.Context, tx Tx) error { return handle(ctx, tx, m) }
		return nil
	}}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Permanent marks an error that no retry can cure, so the message is dead-lettered at once. PostgreSQL's
// data exceptions (SQLSTATE class 22) count as permanent without it. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// decode prepares the delivery for its handler, or says why no handler can read it.
func decode(d *delivery, handlers map[string]Handler) (err error) {
	defer recoverTo(&err)
	if !validMessageID(d.ID) {
		return fmt.Errorf("message_id must be text of 1 to %d characters", maxMessageID)
	}
	handler, ok := handlers[d.Type]
	if !ok {
		return fmt.Errorf("no handler for type %q", d.Type)
	}
	if header, ok := d.Headers[broker.HeaderSchemaVersion]; ok {
		if version, err := strconv.Atoi(header); err != nil || version > handler.version {
			return fmt.Errorf("schema version %q is unknown: this subscriber reads up to %d", header, handler.version)
		}
	}
	// The JSON decoder would silently replace such bytes.
	if !utf8.Valid(d.Body) {
		return errors.New("the body is not UTF-8")
	}
	return handler.bind(d)
}

func validMessageID(id string) bool {
	return id != "" && text.Storable(id) && utf8.RuneCountInString(id) <= maxMessageID
}

// recoverTo turns a panic in a user's code into an error.
func recoverTo(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
	}
}
