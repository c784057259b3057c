package messaging

import (
	"context"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/pkg/messaging/internal/broker"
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
