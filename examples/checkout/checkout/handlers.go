package main

import (
	"context"

	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
)

// Order events are taken in order, so a checkout exists before its order's first update is handled.

func (w workflow) onOrderCreated(ctx context.Context, tx messaging.Tx, m messaging.Message[events.OrderCreated]) error {
	return w.save(ctx, tx, begin(m.Event.Order))
}

func (w workflow) onOrderUpdated(ctx context.Context, tx messaging.Tx, m messaging.Message[events.OrderUpdated]) error {
	return w.advance(ctx, tx, m.Event.ID, "", func(c *checkout) { c.orderUpdated(m.Event.Order) })
}

// replies can come in any order. The state machine ignores one that it no longer waits for.
func (w workflow) replies() []messaging.Handler {
	return []messaging.Handler{
		onReply(w, func(c *checkout, _ messages.StockReserved) { c.stockReserved() }),
		onReply(w, func(c *checkout, _ messages.StockRefused) { c.stockRefused() }),
		onReply(w, func(c *checkout, _ messages.StockReleased) { c.undone(releaseStock) }),
		onReply(w, func(c *checkout, _ messages.ChargeTaken) { c.chargeTaken() }),
		onReply(w, func(c *checkout, _ messages.ChargeDeclined) { c.chargeDeclined() }),
		onReply(w, func(c *checkout, _ messages.ChargeUndone) { c.undone(refund) }),
		onReply(w, func(c *checkout, reply messages.ChargeUnsettled) { c.chargeUnsettled(reply.Why) }),
	}
}

func onReply[T messaging.Event](w workflow, decide func(*checkout, T)) messaging.Handler {
	return messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[T]) error {
		return w.advance(ctx, tx, m.Event.AggregateID(), m.Event.EventType(), func(c *checkout) { decide(c, m.Event) })
	})
}
