package broker

import (
	"context"
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"
)

// ErrDeliveriesEnded explains a closed stream of deliveries.
var ErrDeliveriesEnded = errors.New("deliveries ended: the connection or channel closed, or the queue was deleted")

// Deliveries is a consumer's stream. Pass each one to Read.
type Deliveries = <-chan amqp.Delivery

// Consume starts deliveries that must be acked. The prefetch is per consumer: a global one closes the
// connection on a quorum queue.
func (c *Conn) Consume(ctx context.Context, queue string, prefetch int) (deliveries Deliveries, err error) {
	err = c.call(ctx, func() error {
		ch, err := c.amqp.Channel()
		if err != nil {
			return err
		}
		if err := ch.Qos(prefetch, 0, false); err != nil {
			return err
		}
		deliveries, err = ch.Consume(queue, "", false, false, false, false, nil)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("consume from %s: %w", queue, err)
	}
	return deliveries, nil
}
