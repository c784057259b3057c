package orders

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/google/uuid"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/services/order/internal/store"
)

// Eraser takes a customer out of their orders. That is no change to an order: it keeps its version, and has no event.
func (b *Book) Eraser() messaging.Eraser {
	return messaging.Eraser{Name: "orders", Fields: events.PersonalFields(), Find: b.queries.OrdersOf, Erase: erase}
}

func erase(ctx context.Context, tx messaging.Tx, e messaging.Erasure) (rows int64, err error) {
	queries := store.New(tx)
	for _, aggregateID := range e.AggregateIDs {
		changed, err := eraseOrder(ctx, queries, e, aggregateID)
		if err != nil {
			return 0, err
		}
		rows += changed
	}
	return rows, nil
}

// eraseOrder scrubs the order as its events are scrubbed, so that the two stay the same.
func eraseOrder(ctx context.Context, queries *store.Queries, e messaging.Erasure, aggregateID string) (rows int64, err error) {
	id, _ := uuid.Parse(aggregateID)
	order, err := lock(ctx, queries, id)
	if errors.Is(err, ErrNotFound) { // it is another service's aggregate
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	stored, err := JSON(order)
	if err != nil {
		return 0, err
	}
	scrubbed := e.Scrub(stored)
	if bytes.Equal(scrubbed, stored) {
		return 0, nil
	}
	if err := json.Unmarshal(scrubbed, &order); err != nil {
		return 0, err
	}
	// The row is written afresh, so that no second list of columns can leave a personal one out.
	return 1, cmp.Or(queries.DeleteOrder(ctx, id), insert(ctx, queries, id, order))
}
