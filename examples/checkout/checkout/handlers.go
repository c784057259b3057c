package main

import (
	"context"

	"github.com/google/uuid"

	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
)

// Order events are taken in order, so a checkout exists before its order's first update is handled.

func (w workflow) onOrderCreated(ctx context.Context, tx messaging.Tx, m messaging.Message[events.OrderCreated]) error {
	c := begin(m.Event.Order)
	// No customer sees the message's id, and it is the same if the event is sent again after a restore.
	c.PayKey = "checkout-pay-" + uuid.NewSHA1(uuid.NameSpaceURL, []byte(m.ID)).String()
	return w.save(ctx, tx, c)
}

func (w workflow) onOrderUpdated(ctx context.Context, tx messaging.Tx, m messaging.Message[events.OrderUpdated]) error {
	return w.advance(ctx, tx, m.Event.ID, "", func(c *checkout) { c.orderUpdated(m.Event.Order) })
}

// replies can come in any order. The state machine ignores one that it no longer waits for.
func (w workflow) replies() []messaging.Handler {
	return []messaging.Handler{
		onReply(w, func(c *checkout, _ messages.StockReserved) { c.stockReserved() }),
		onReply(w, func(c *checkout, reply messages.StockRefused) { c.stockRefused(reply.SKU) }),
		onReply(w, func(c *checkout, _ messages.StockReleased) { c.undone(releaseStock) }),
		onReply(w, func(c *checkout, _ messages.ChargeTaken) { c.chargeTaken() }),
		onReply(w, func(c *checkout, reply messages.ChargeDeclined) { c.chargeDeclined(reply.Why) }),
		onReply(w, func(c *checkout, _ messages.ChargeUndone) { c.undone(refund) }),
		onReply(w, func(c *checkout, reply messages.ChargeUnsettled) { c.chargeUnsettled(reply.Why) }),
	}
}

func onReply[T messaging.Event](w workflow, decide func(*checkout, T)) messaging.Handler {
	return messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[T]) error {
		return w.advance(ctx, tx, m.Event.AggregateID(), m.Event.EventType(), func(c *checkout) { decide(c, m.Event) })
	})
}
