package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/dispatch"
)

// maxMessageID is in characters.
const maxMessageID = 128

// delivery is one message on its way through a consumer.
type delivery struct {
	*broker.Delivery
	aggregateID string
	// Exactly one of call and unreadable is set.
	call       handlerCall
	unreadable error

	ticket dispatch.Ticket
	// These are of the latest run.
	span      trace.Span
	duplicate bool
}

// newDelivery reads a message. No content makes it fail: a message that no handler can read says so.
func newDelivery(from *broker.Delivery, handlers map[string]Handler) *delivery {
	d := &delivery{Delivery: from}
	d.unreadable = d.decode(handlers)
	likelyToFail := d.unreadable != nil || d.Attempt() > 1
	d.ticket = dispatch.Ticket{ID: d.ID, Aggregate: d.aggregateID, Alone: likelyToFail}
	return d
}

func (d *delivery) Ticket() *dispatch.Ticket { return &d.ticket }

func (d *delivery) decode(handlers map[string]Handler) (err error) {
	defer guard.Recover(&err) // the event's methods are the user's code
	if !validMessageID(d.ID) {
		return fmt.Errorf("message_id must be text of 1 to %d characters", maxMessageID)
	}
	handler, ok := handlers[d.Type]
	if !ok {
		return fmt.Errorf("no handler for type %q", d.Type)
	}
	if version, ok := d.SchemaVersion(); !ok || version > handler.version {
		return fmt.Errorf("schema version %q is unknown: this subscriber reads up to %d",
			d.Headers[broker.HeaderSchemaVersion], handler.version)
	}
	if !utf8.Valid(d.Body) { // the JSON decoder would silently replace such bytes
		return errors.New("the body is not UTF-8")
	}

	event, call, err := handler.bind(d.Delivery)
	if err != nil {
		return err
	}
	if err := checkName("the body's aggregate id", event.AggregateID()); err != nil {
		return err
	}
	d.aggregateID = event.AggregateID()
	if err := validate(event); err != nil {
		return fmt.Errorf("the body is not a valid %s: %w", d.Type, err)
	}
	d.call = call
	return nil
}

func validMessageID(id string) bool {
	return id != "" && text.Storable(id) && utf8.RuneCountInString(id) <= maxMessageID
}

// handlerContext makes the message the cause of whatever its handler starts.
func (d *delivery) handlerContext(ctx context.Context) context.Context {
	return lineage.With(trace.ContextWithSpan(ctx, d.span), lineage.Lineage{
		CorrelationID: cmp.Or(d.Correlation(), d.ID),
		CausationID:   d.ID,
		Headers:       d.OwnHeaders(),
	})
}
