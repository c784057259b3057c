package messaging

import (
	"context"
	"fmt"

	"example.com/orderflow/pkg/messaging/internal/broker"
)

// Deliver is the way in for package messagingtest, which is the one to use. It takes one message through the
// inbox of a subscribed queue, with no broker, and returns its handler's error.
func (b *Bus) Deliver(ctx context.Context, queue string, message *broker.Delivery) error {
	c := b.consumerOf(queue)
	if c == nil {
		return fmt.Errorf("messaging: queue %q is not subscribed", queue)
	}
	return c.supervise(ctx, []*delivery{newDelivery(message, c.handlers, c.options)}, applyOnce)
}
