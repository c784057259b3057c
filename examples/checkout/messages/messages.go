// Package messages is what the checkout's three services say to each other, and who listens to what. The
// order service knows none of it.
package messages

import (
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
)

// Inventory and payment each own an exchange, which takes their commands and carries their replies.
const (
	InventoryExchange = "inventory"
	PaymentExchange   = "payment"

	OrdersQueue    = "order-checkout-queue"
	RepliesQueue   = "replies-checkout-queue"
	InventoryQueue = "inventory-inventory-queue"
	PaymentQueue   = "payment-payment-queue"
)

// Subscriptions lists the example's queues.
func Subscriptions() []messaging.Subscription {
	return []messaging.Subscription{
		{Queue: OrdersQueue, Exchange: events.OrderExchange, Pattern: "order.#"},
		{Queue: RepliesQueue, Exchange: InventoryExchange, Pattern: "stock.#"},
		{Queue: RepliesQueue, Exchange: PaymentExchange, Pattern: "charge.#"},
		{Queue: InventoryQueue, Exchange: InventoryExchange, Pattern: "inventory.#"},
		{Queue: PaymentQueue, Exchange: PaymentExchange, Pattern: "payment.#"},
	}
}

// About names the order, which every message here is about. So one trace shows them all.
type About struct {
	OrderID string `json:"order_id"`
}

// AggregateID is the order's id.
func (a About) AggregateID() string { return a.OrderID }

// PublicFields lists what operators may see of these messages without revealing them.
func PublicFields() map[string][]string {
	fields := map[string][]string{}
	for _, message := range []messaging.Event{
		Reserve{}, Release{}, Ship{}, StockReserved{}, StockRefused{}, StockReleased{},
		Charge{}, Refund{}, Settle{}, ChargeTaken{}, ChargeDeclined{}, ChargeUndone{}, ChargeUnsettled{},
	} {
		fields[message.EventType()] = []string{"order_id", "sku", "amount", "currency"}
	}
	return fields
}

// Inventory starts a command to inventory about the order.
func Inventory(orderID string) ToInventory { return ToInventory{About{OrderID: orderID}} }

// Payment starts a command to payment about the order.
func Payment(orderID string) ToPayment { return ToPayment{About{OrderID: orderID}} }
