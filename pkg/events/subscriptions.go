package events

import (
	"time"

	"example.com/orderflow/pkg/messaging"
)

// Each kind of aggregate has an exchange, and each subscriber a queue.
const (
	OrderExchange     = "order"
	SummaryQueue      = "order-summary-queue"
	NotificationQueue = "order-notification-queue"
)

// The order system's two queues are capped: the oldest messages overflow into the dead-letter queue, and ops brings them
// back. Leave these two off a queue of your own, and it drops nothing.
const (
	maxLength = 300
	ttl       = 24 * time.Hour
)

// Subscriptions lists who receives what. Publishers declare these queues too, so an event waits for a
// subscriber that has never run.
func Subscriptions() []messaging.Subscription {
	return []messaging.Subscription{
		{Queue: SummaryQueue, Exchange: OrderExchange, Pattern: "order.#", MaxLength: maxLength, TTL: ttl},
		{Queue: NotificationQueue, Exchange: OrderExchange, Pattern: "order.created", MaxLength: maxLength, TTL: ttl},
	}
}
