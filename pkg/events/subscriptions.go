package events

import "example.com/orderflow/pkg/messaging"

// Each kind of aggregate has an exchange, and each subscriber a queue.
const (
	OrderExchange     = "order"
	SummaryQueue      = "order-summary-queue"
	NotificationQueue = "order-notification-queue"
)

// Subscriptions lists who receives what. Publishers declare these queues too, so an event waits for a
// subscriber that has never run.
func Subscriptions() []messaging.Subscription {
	return []messaging.Subscription{
		{Queue: SummaryQueue, Exchange: OrderExchange, Pattern: "order.#"},
		{Queue: NotificationQueue, Exchange: OrderExchange, Pattern: "order.created"},
	}
}
