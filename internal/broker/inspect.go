package broker

import (
	"context"

	amqp "github.com/rabbitmq/amqp091-go"
)

const tapLength = 1000

// Tap passes at-most-once deliveries of what the bindings match to see, through a queue that goes with the
// connection. It calls listening once it is bound, and returns when ctx ends, see fails or the deliveries end.
func (c *Conn) Tap(ctx context.Context, bindings []Binding, listening func(), see func(Message) error) error {
	deliveries, err := c.bindTap(ctx, bindings)
	if err != nil {
		return err
	}
	listening()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case raw, open := <-deliveries:
			if !open {
				return ErrDeliveriesEnded
			}
			if err := see(Read(raw).Message); err != nil {
				return err
			}
		}
	}
}

func (c *Conn) bindTap(ctx context.Context, bindings []Binding) (deliveries <-chan amqp.Delivery, err error) {
	err = c.call(ctx, func() error {
		ch, err := c.amqp.Channel()
		if err != nil {
			return err
		}
		queue, err := ch.QueueDeclare("", false, true, true, false, amqp.Table{queueType: "classic", "x-max-length": tapLength})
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
	return deliveries, explainAccess("all three on amq.gen-.*, and read on the exchanges", err)
}

// Inspect counts a queue's ready messages and its consumers. Messages that a consumer holds are not counted.
func (c *Conn) Inspect(ctx context.Context, queue string) (ready, consumers int, exists bool, err error) {
	err = c.onChannel(ctx, func(ch *amqp.Channel) error {
		ready, consumers, err = measure(ch, queue)
		return err
	})
	if hasCode(err, amqp.NotFound) {
		return 0, 0, false, nil
	}
	return ready, consumers, err == nil, explainAccess("read on "+queue, err)
}

func measure(ch *amqp.Channel, queue string) (ready, consumers int, err error) {
	found, err := ch.QueueDeclarePassive(queue, true, false, false, false, nil)
	return found.Messages, found.Consumers, err
}
