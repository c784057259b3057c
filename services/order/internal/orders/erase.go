package orders

import (
	"context"

	"github.com/google/uuid"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/services/order/internal/store"
)

// Eraser takes a customer out of their orders. That is no change to an order: it keeps its version, and has no event.
func (b *Book) Eraser() messaging.Eraser {
	return messaging.Eraser{Name: "orders and stored answers", Fields: events.PersonalFields(), Find: b.queries.OrdersOf, Erase: erase}
}

func erase(ctx context.Context, tx messaging.Tx, e messaging.Erasure) (rows int64, err error) {
	var ids []uuid.UUID
	for _, id := range e.AggregateIDs {
		if parsed, err := uuid.Parse(id); err == nil { // or else it is another service's
			ids = append(ids, parsed)
		}
	}
	queries := store.New(tx)
	if rows, err = queries.EraseCustomer(ctx, store.EraseCustomerParams{Ids: ids, Erased: messaging.Erased}); err != nil {
		return 0, err
	}
	keys, err := queries.KeysOf(ctx, e.AggregateIDs)
	if err != nil {
		return 0, err
	}
	for _, key := range keys {
		answer, err := queries.GetKey(ctx, key)
		if err != nil {
			return 0, err
		}
		changed, err := queries.RewriteAnswer(ctx, store.RewriteAnswerParams{Key: key, Response: e.Scrub(answer.Response)})
		if err != nil {
			return 0, err
		}
		rows += changed
	}
	return rows, nil
}
