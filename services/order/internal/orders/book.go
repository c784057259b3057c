// Package orders holds the rules of an order, and the transactions that change one and tell the world.
package orders

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/services/order/internal/store"
)

// pageBytes bounds the memory of a list, whatever the size of its orders.
const pageBytes = 2 << 20

// ErrNotFound means that no order has the id.
var ErrNotFound = errors.New("no such order")

// Book reads the orders.
type Book struct {
	queries *store.Queries
}

// NewBook returns the Book in the pool's database.
func NewBook(pool *pgxpool.Pool) *Book {
	return &Book{queries: store.New(service.ReadCommitted(pool))}
}

// Place stores a new order and its order.created event together. Nothing here needs an answer from the
// database, so it is one round trip, which orders that come together can share.
func Place(ctx context.Context, tx messaging.Tx, order events.Order) (events.Order, error) {
	id := uuid.Must(uuid.NewV7())
	order.ID, order.Status, order.Version = id.String(), events.Created, 1
	order.CreatedAt = time.Unix(id.Time().UnixTime()).UTC()
	order.UpdatedAt = order.CreatedAt
	order.TotalAmount, _ = Total(order.Items)

	if err := insert(ctx, store.New(tx.Deferred()), id, order); err != nil {
		return order, fmt.Errorf("insert order %s: %w", id, err)
	}
	return order, messaging.Enqueue(ctx, tx, events.OrderCreated{Order: order})
}

// lock looks twice, because an erasure that it has waited for puts a new row in the place of the old.
func lock(ctx context.Context, queries *store.Queries, id uuid.UUID) (events.Order, error) {
	if order, err := found(queries.LockOrder(ctx, id)); !errors.Is(err, ErrNotFound) {
		return order, err
	}
	return found(queries.LockOrder(ctx, id))
}

// Apply makes a change: lock, decide, write, enqueue. The lock makes each version belong to one event.
func Apply(ctx context.Context, tx messaging.Tx, id uuid.UUID, change Change) (events.Order, error) {
	order, err := lock(ctx, store.New(tx), id)
	if err != nil {
		return order, fmt.Errorf("lock order %s: %w", id, err)
	}
	if changed, err := change.Apply(&order); err != nil || !changed {
		return order, err
	}
	order.Version++
	order.UpdatedAt = timeAfter(order.UpdatedAt)
	if err := store.New(tx.Deferred()).UpdateOrder(ctx, store.UpdateOrderParams{
		ID: id, Status: order.Status, Version: order.Version, ShippingAddress: order.ShippingAddress,
		Items: encodeItems(order.Items), TotalAmount: order.TotalAmount, UpdatedAt: order.UpdatedAt, Details: detailsOf(order),
	}); err != nil {
		return order, fmt.Errorf("update order %s: %w", id, err)
	}
	return order, messaging.Enqueue(ctx, tx, events.OrderUpdated{Order: order})
}

// timeAfter is now, as precisely as PostgreSQL keeps it. It is later than the last change whatever this replica's clock
// says, because subscribers go by it when a restore has made a version ambiguous.
func timeAfter(lastChange time.Time) time.Time {
	if now := time.Now().UTC().Truncate(time.Microsecond); now.After(lastChange) {
		return now
	}
	return lastChange.Add(time.Microsecond)
}

// Get reads one order.
func (b *Book) Get(ctx context.Context, id uuid.UUID) (events.Order, error) {
	return found(b.queries.GetOrder(ctx, id))
}

// List reads orders older than before, newest first. An empty status means any. It stops short of limit, after at least
// two, once they come to pageBytes, and then says that it was full.
func (b *Book) List(ctx context.Context, status events.Status, before uuid.UUID, limit int32) (orders []events.Order, full bool, err error) {
	rows, err := b.queries.ListOrders(ctx, store.ListOrdersParams{Status: string(status), Before: before, MaxRows: limit, MaxBytes: pageBytes})
	for _, row := range rows {
		order, err := found(row.Order, nil)
		if err != nil {
			return nil, false, err
		}
		orders, full = append(orders, order), row.Bytes >= pageBytes
	}
	return orders, full, err
}
