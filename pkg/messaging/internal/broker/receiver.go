package broker

import (
	"context"
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"
)

// ErrDeliveriesEnded explains a closed stream of deliveries.
var ErrDeliveriesEnded = errors.New("deliveries ended: the connection or channel closed, or the queue was deleted")

const tapLength = 1000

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

// Tap starts at-most-once deliveries of what the bindings match, through a queue that goes
// with the connection.
func (c *Conn) Tap(ctx context.Context, bindings []Binding) (deliveries Deliveries, err error) {
	err = c.call(ctx, func() error {
		ch, err := c.amqp.Channel()
		if err != nil {
			return err
		}
		queue, err := ch.QueueDeclare("", false, true, true, false, amqp.Table{"x-max-length": tapLength})
		if err != nil {
			return err
		}
		for _, b := range bindings {
			if err := ch.QueueBind(queue.Name, b.Pattern, b.Exchange, false, nil); err != nil {
				return err
			}
		}
		deliveries, err = ch.Consume(queue.Name, "", true, true, false, false, nil)
		return err
	})
	return deliveries, err
}

// Inspect counts a queue's ready messages and its consumers. Messages that a consumer holds are not counted.
func (c *Conn) Inspect(ctx context.Context, queue string) (ready, consumers int, exists bool, err error) {
	err = c.onChannel(ctx, func(ch *amqp.Channel) error {
		found, err := ch.QueueDeclarePassive(queue, true, false, false, false, nil)
		ready, consumers = found.Messages, found.Consumers
		return err
	})
	if hasCode(err, amqp.NotFound) {
		return 0, 0, false, nil
	}
	return ready, consumers, err == nil, err
}
