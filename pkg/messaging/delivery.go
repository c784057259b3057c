package messaging

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/pkg/messaging/internal/dispatch"
)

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

func (d *delivery) Ticket() *dispatch.Ticket { return &d.ticket }

func (d *delivery) passOver(why string) { d.fate, d.passedOver = fatePassedOver, why }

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

// handlerContext makes the message the cause of whatever its handler starts.
func (d *delivery) handlerContext(ctx context.Context) context.Context {
	return lineage.With(trace.ContextWithSpan(ctx, d.span), lineage.Lineage{
		CorrelationID:  cmp.Or(d.Correlation(), d.ID),
		CausationID:    d.ID,
		AggregateID:    d.aggregateID,
		AggregateOwner: d.Owner(),
		Headers:        d.OwnHeaders(),
	})
}
