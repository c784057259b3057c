package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/dispatch"
)

// maxMessageID is in characters.
const maxMessageID = 128

// fate is what a transaction does with a message.
type fate int

const (
	fateHandle fate = iota
	fateDuplicate
	// fateHeld is an ordered subscriber's early event.
	fateHeld
	// fatePassedOver is processed without a handler, for good.
	fatePassedOver
)

// delivery is one message on its way through a consumer.
type delivery struct {
	*broker.Delivery
	// unreadable says why no handler can read it, if none can.
	unreadable  error
	aggregateID string
	businessKey string
	// call is nil for a type that the subscriber does without.
	call    handlerCall
	handler Handler
	// number and began are read for an ordered subscriber only.
	number int64
	began  time.Time
	// erased means that its body is no longer as it was published.
	erased bool

	ticket dispatch.Ticket
	// settleHeld is set for a message that came from the table of held events, and not from the broker.
	settleHeld func(failed bool)

	// These are of the latest run.
	span       trace.Span
	fate       fate
	passedOver string
	// failed means that it has spent an attempt, and its copy is on its way.
	failed bool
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

func (d *delivery) Ticket() *dispatch.Ticket { return &d.ticket }

func (d *delivery) passOver(why string) { d.fate, d.passedOver = fatePassedOver, why }

func (d *delivery) decode(handlers map[string]Handler, options Options) (err error) {
	defer guard.Recover(&err) // the event's methods are the user's code
	if d.ID == "" {
		return errors.New("it has no message_id property, by which a copy would be known")
	}
	if !validMessageID(d.ID) {
		return fmt.Errorf("message_id must be text of 1 to %d characters", maxMessageID)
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
		return checkName("its type", d.Type)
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
	if err := checkName("the body's aggregate id", event.AggregateID()); err != nil {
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
		return checkName("the body's business key", d.businessKey)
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

// erase takes the fields out of the body, and so out of the handler's event and of any copy that is passed on.
func (d *delivery) erase(fields []string) {
	if len(fields) == 0 {
		return
	}
	body, _ := jsonText(d.Body)
	d.Body, d.erased = scrub.Fields(body, fields), true
	d.EraseOrigin(d.aggregateID)
	if d.call != nil {
		d.call = d.decodeAndCall
	}
}

// takeCall hands out the event that was decoded on arrival only once, because a handler may change it.
func (d *delivery) takeCall() handlerCall {
	call := d.call
	d.call = d.decodeAndCall
	return call
}

func (d *delivery) decodeAndCall(ctx context.Context, tx Tx) error {
	_, call, err := d.handler.bind(d.Delivery)
	if err != nil { // it decoded on arrival, and only an erasure changes a body
		return Permanent(fmt.Errorf("with its personal data erased, %w", err))
	}
	return call(ctx, tx)
}

// decodeHeaders reads a type that an ordered subscriber has no handler for, and which only moves the count on.
func (d *delivery) decodeHeaders() error {
	d.number, d.began = d.Sequence()
	subject := d.Headers[broker.HeaderSubject]
	if d.number < 1 || checkName("", subject) != nil {
		return fmt.Errorf("no handler for type %q, and no %s and %s headers to count it by",
			d.Type, broker.HeaderSubject, broker.HeaderSequence)
	}
	d.aggregateID = subject
	return checkName("its type", d.Type)
}

func validMessageID(id string) bool {
	return id != "" && text.Storable(id) && utf8.RuneCountInString(id) <= maxMessageID
}

// handlerContext makes the message the cause of whatever its handler starts.
func (d *delivery) handlerContext(ctx context.Context) context.Context {
	return lineage.With(trace.ContextWithSpan(ctx, d.span), lineage.Lineage{
		CorrelationID: cmp.Or(d.Correlation(), d.ID),
		CausationID:   d.ID,
		AggregateID:   d.aggregateID,
		Headers:       d.OwnHeaders(),
	})
}
