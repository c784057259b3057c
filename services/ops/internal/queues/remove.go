package queues

import (
	"context"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/pkg/messaging"
)

// Unbind stops a subscription's events from reaching its queue. It is no error if they already do not.
func (b *Broker) Unbind(ctx context.Context, subscription messaging.Subscription) error {
	conn, err := b.dialer.Dial(ctx, b.name+" removal")
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Unbind(ctx, bindingOf(subscription))
}

// Delete deletes queues, with their messages. It is no error if one is already gone.
func (b *Broker) Delete(ctx context.Context, queues ...string) error {
	conn, err := b.dialer.Dial(ctx, b.name+" removal")
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, queue := range queues {
		if err := conn.Delete(ctx, queue); err != nil {
			return err
		}
	}
	return nil
}

func bindingOf(s messaging.Subscription) broker.Binding {
	return broker.Binding{Queue: s.Queue, Exchange: s.Exchange, Pattern: s.Pattern}
}
