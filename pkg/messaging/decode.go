package messaging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging/internal/dispatch"
)

// receiver decodes a stream's deliveries. That runs the user's code, such as an UnmarshalJSON, so it is
// guarded as a handler is.
type receiver struct {
	*subscriber
	handlers map[string]Handler
	stream   *broker.Stream
	// to has room for the whole prefetch.
	to chan<- *delivery
	// decoding is the latest delivery.
	decoding *broker.Delivery
}

// run goes on until ctx or the stream ends, and says which did.
func (r *receiver) run(ctx context.Context) error {
	for {
		err := guard.Many(func(g *guard.Guard) error { return r.receive(ctx, g) })
		if !guard.Aborted(err) {
			return err
		}
		r.to <- unreadableDelivery(r.decoding, err)
	}
}

func (r *receiver) receive(ctx context.Context, g *guard.Guard) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-r.stream.Ended:
			return broker.ErrDeliveriesEnded
		case r.decoding = <-r.stream.Deliveries:
			if r.decoding.Redelivered {
				r.metrics.Redeliveries.Inc()
			}
			r.to <- r.decode(g, r.decoding)
		}
	}
}

func (r *receiver) decode(g *guard.Guard, from *broker.Delivery) (d *delivery) {
	ctx, cancel := guard.WithTimeout(context.Background(), r.options.Timeout)
	defer cancel()
	_ = g.Call(ctx, func(context.Context) error {
		d = newDelivery(from, r.handlers, r.options)
		return nil
	})
	return d
}

// newDelivery reads a message. No content makes it fail: a message that no handler can read says so.
func newDelivery(from *broker.Delivery, handlers map[string]Handler, options Options) *delivery {
	d := &delivery{Delivery: from}
	d.unreadable = d.decode(handlers, options)
	likelyToFail := d.unreadable != nil || d.Attempt() > 1
	d.ticket = dispatch.Ticket{ID: d.ID, Aggregate: d.aggregateID, Alone: likelyToFail}
	return d
}

// unreadableDelivery is a message whose decoding never returned.
func unreadableDelivery(from *broker.Delivery, cause error) *delivery {
	return &delivery{
		Delivery:   from,
		unreadable: fmt.Errorf("decoding it failed: %w", cause),
		ticket:     dispatch.Ticket{ID: from.ID, Alone: true},
	}
}

func (d *delivery) decode(handlers map[string]Handler, options Options) (err error) {
	defer guard.Recover(&err) // the event's methods are the user's code
	if d.ID == "" {
		return errors.New("it has no message_id property, by which a copy would be known")
	}
	if !broker.ValidMessageID(d.ID) {
		return fmt.Errorf("message_id must be text of 1 to %d characters", broker.MaxMessageID)
	}
	handler, known := handlers[d.Type]
	switch {
	case known:
		d.handler = handler
		return d.explainForeign(d.decodeBody(handler, options.InOrder))
	case options.InOrder:
		return d.decodeHeaders()
	case options.IgnoreUnknownTypes:
		d.aggregateID = text.Bounded(d.Headers[broker.HeaderSubject], broker.MaxName)
		return broker.CheckName("its type", d.Type)
	}
	return fmt.Errorf("no handler for type %q", d.Type)
}

func (d *delivery) decodeBody(handler Handler, inOrder bool) error {
	if version, ok := d.SchemaVersion(); !ok || version > handler.version {
		return fmt.Errorf("schema version %q is unknown: this subscriber reads up to %d",
			d.Headers[broker.HeaderSchemaVersion], handler.version)
	}
	event, call, err := handler.bind(d.Delivery)
	if err != nil {
		return err
	}
	if err := broker.CheckName("the body's aggregate id", event.AggregateID()); err != nil {
		return err
	}
	d.aggregateID = event.AggregateID()
	if inOrder {
		d.number, d.began = event.(sequenced).Sequence() // SubscribeWith has checked that
		d.SetSequence(d.aggregateID, d.number)           // so that its dead letter would say what it blocks
	}
	if err := validate(event); err != nil {
		return fmt.Errorf("the body is not a valid %s: %w", d.Type, err)
	}
	if inOrder && d.number < 1 {
		return errors.New("its number must be from 1")
	}
	d.call = call
	if d.businessKey = businessKey(event); d.businessKey != "" {
		return broker.CheckName("the body's business key", d.businessKey)
	}
	return nil
}

// explainForeign puts first what another client has said of a body that could not be read.
func (d *delivery) explainForeign(err error) error {
	if err == nil {
		return nil
	}
	encoding, contentType := strings.ToLower(d.ContentEncoding()), strings.ToLower(d.ContentType)
	if !slices.Contains([]string{"", "identity", "utf-8", "utf8"}, encoding) {
		return fmt.Errorf("its content_encoding is %q, and this subscriber reads plain JSON: %w", encoding, err)
	}
	if contentType != "" && !strings.HasPrefix(contentType, "application/json") {
		return fmt.Errorf("its content_type is %q, and this subscriber reads application/json: %w", contentType, err)
	}
	return err
}

// decodeHeaders reads a type that an ordered subscriber has no handler for, and which only moves the count on.
func (d *delivery) decodeHeaders() error {
	d.number, d.began = d.Sequence()
	subject := d.Headers[broker.HeaderSubject]
	if d.number < 1 || broker.CheckName("", subject) != nil {
		return fmt.Errorf("no handler for type %q, and no %s and %s headers to count it by",
			d.Type, broker.HeaderSubject, broker.HeaderSequence)
	}
	d.aggregateID = subject
	return broker.CheckName("its type", d.Type)
}

// jsonText returns a body as UTF-8, honouring a byte-order mark.
func jsonText(body []byte) ([]byte, error) {
	if usual := len(body) > 0 && body[0] == '{'; !usual {
		body, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	}
	if !utf8.Valid(body) { // the JSON decoder would silently replace such bytes
		return nil, errors.New("the body is not UTF-8")
	}
	return body, nil
}
