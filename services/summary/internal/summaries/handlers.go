// Package summaries is the summary service: its event handlers and its API.
package summaries

import (
	"context"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/services/summary/internal/store"
)

// OnCreated starts an order's summary, unless a later event got here first.
func OnCreated(ctx context.Context, tx messaging.Tx, m messaging.Message[events.OrderCreated]) error {
	return apply(ctx, tx, m.ID, m.Event.Order)
}

// OnUpdated brings an order's summary up to date.
func OnUpdated(ctx context.Context, tx messaging.Tx, m messaging.Message[events.OrderUpdated]) error {
	return apply(ctx, tx, m.ID, m.Event.Order)
}

// apply leaves the decision to the SQL. A read followed by a write here would race with another replica.
func apply(ctx context.Context, tx messaging.Tx, messageID string, order events.Order) error {
	var itemCount int64
	for _, item := range order.Items {
		itemCount += item.Quantity
	}
	event := store.ApplyEventParams{
		OrderID: order.ID, Status: string(order.Status), Version: order.Version, Currency: order.Currency,
		TotalAmount: order.TotalAmount, ItemCount: itemCount, MessageID: messageID,
	}
	if !order.UpdatedAt.IsZero() {
		event.ChangedAt = &order.UpdatedAt
	}
	return store.New(tx.Guarded()).ApplyEvent(ctx, event)
}
