package main

import (
	"context"
	"fmt"

	"example.com/orderflow/examples/checkout/inventory/internal/store"
	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/pkg/messaging"
)

// reserve sets all of an order aside, or none of it. A refusal is a reply, not an error.
func reserve(ctx context.Context, tx messaging.Tx, m messaging.Message[messages.Reserve]) error {
	order, queries := m.Event, store.New(tx)
	released, err := queries.LockOrder(ctx, store.LockOrderParams{OrderID: order.OrderID})
	if err != nil || released { // its release has overtaken it
		return err
	}
	lines, err := linesOf(ctx, queries, order)
	if err != nil {
		return err
	}
	stock, err := queries.LockStock(ctx, lines.Skus)
	if err != nil {
		return fmt.Errorf("lock the stock of order %s: %w", order.OrderID, err)
	}

	available := map[string]int64{} // none of a SKU that was never stocked
	for _, shelf := range stock {
		available[shelf.Sku] = shelf.OnHand - shelf.Reserved
	}
	for i, sku := range lines.Skus {
		if lines.Units[i] > available[sku] {
			return messaging.Enqueue(ctx, tx, messages.StockRefused{About: order.About, SKU: sku})
		}
	}
	if err := store.New(tx.Deferred()).Reserve(ctx, lines); err != nil {
		return err
	}
	return messaging.Enqueue(ctx, tx, messages.StockReserved{About: order.About})
}

// linesOf has one line for each SKU, however the order spells it.
func linesOf(ctx context.Context, queries *store.Queries, order messages.Reserve) (store.ReserveParams, error) {
	var written store.MergeSpellingsParams
	for sku, units := range order.Units {
		written.Skus, written.Units = append(written.Skus, sku), append(written.Units, units)
	}
	merged, err := queries.MergeSpellings(ctx, written)
	lines := store.ReserveParams{OrderID: order.OrderID}
	for _, line := range merged {
		lines.Skus, lines.Units = append(lines.Skus, line.Sku), append(lines.Units, line.Units)
	}
	return lines, err
}

// release also leaves word for a reservation that has yet to arrive.
func release(ctx context.Context, tx messaging.Tx, m messaging.Message[messages.Release]) error {
	if err := endReservation(ctx, tx, m.Event.OrderID, false); err != nil {
		return err
	}
	return messaging.Enqueue(ctx, tx, messages.StockReleased{About: m.Event.About})
}

func ship(ctx context.Context, tx messaging.Tx, m messaging.Message[messages.Ship]) error {
	return endReservation(ctx, tx, m.Event.OrderID, true)
}

func endReservation(ctx context.Context, tx messaging.Tx, orderID string, shipped bool) error {
	queries := store.New(tx)
	if _, err := queries.LockOrder(ctx, store.LockOrderParams{OrderID: orderID, Ended: true}); err != nil {
		return fmt.Errorf("lock order %s: %w", orderID, err)
	}
	skus, err := queries.ReservedSKUs(ctx, orderID)
	if err != nil || len(skus) == 0 {
		return err
	}
	if _, err := queries.LockStock(ctx, skus); err != nil {
		return fmt.Errorf("lock the stock of order %s: %w", orderID, err)
	}
	return store.New(tx.Deferred()).Unreserve(ctx, store.UnreserveParams{OrderID: orderID, Shipped: shipped})
}
