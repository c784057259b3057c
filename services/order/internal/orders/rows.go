package orders

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/services/order/internal/store"
)

func insert(ctx context.Context, queries *store.Queries, id uuid.UUID, order events.Order) error {
	return queries.InsertOrder(ctx, store.InsertOrderParams{
		ID: id, Reference: order.Reference, Status: order.Status, Version: order.Version,
		CustomerEmail: order.Customer.Email, CustomerName: order.Customer.Name, ShippingAddress: order.ShippingAddress,
		Currency: order.Currency, Items: encodeItems(order.Items), TotalAmount: order.TotalAmount,
		CreatedAt: order.CreatedAt, UpdatedAt: order.UpdatedAt, Details: detailsOf(order),
	})
}

func encodeItems(items []events.Item) []byte {
	encoded, _ := JSON(items) // strings and numbers always encode
	return encoded
}

// detailsOf is whatever the order has beside its columns, so that a new field needs no migration.
func detailsOf(rest events.Order) []byte {
	rest.ID, rest.Reference, rest.Status, rest.Version = "", "", "", 0
	rest.Customer.Email, rest.Customer.Name, rest.ShippingAddress = "", "", ""
	rest.Currency, rest.Items, rest.TotalAmount = "", nil, 0
	rest.CreatedAt, rest.UpdatedAt = time.Time{}, time.Time{}
	encoded, _ := jsonv2.Marshal(rest, jsonv2.OmitZeroStructFields(true)) // Enqueue refuses an order that does not encode
	return encoded
}

func found(row store.Order, err error) (events.Order, error) {
	order := events.Order{
		ID: row.ID.String(), Reference: row.Reference, Status: row.Status, Version: row.Version,
		Customer: events.Customer{Email: row.CustomerEmail, Name: row.CustomerName}, ShippingAddress: row.ShippingAddress,
		Currency: row.Currency, TotalAmount: row.TotalAmount, CreatedAt: row.CreatedAt.UTC(), UpdatedAt: row.UpdatedAt.UTC(),
	}
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return order, ErrNotFound
	case err != nil:
		return order, err
	}
	err = errors.Join(json.Unmarshal(row.Items, &order.Items), json.Unmarshal(row.Details, &order))
	return order, err
}
