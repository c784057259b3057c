package orders

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
)

// State returns each order's latest event, newest order first. Every event holds the whole order, so it can be
// made again from the table.
func (b *Book) State(ctx context.Context, query messaging.StateQuery) ([]messaging.Event, error) {
	orders, err := b.ordersFor(ctx, query)
	states := make([]messaging.Event, len(orders))
	for i, order := range orders {
		states[i] = events.OrderUpdated{Order: order}
		if order.Version == 1 {
			states[i] = events.OrderCreated{Order: order}
		}
	}
	return states, err
}

func (b *Book) ordersFor(ctx context.Context, query messaging.StateQuery) ([]events.Order, error) {
	if query.Only != "" {
		id, _ := uuid.Parse(query.Only)
		order, err := b.Get(ctx, id)
		if errors.Is(err, ErrNotFound) {
			return nil, nil
		}
		return []events.Order{order}, err
	}
	before, err := uuid.Parse(query.After)
	if err != nil {
		before = uuid.Max
	}
	orders, _, err := b.List(ctx, "", before, int32(query.Limit))
	return orders, err
}

// Headline is the order's status, with which its trace opens.
func (b *Book) Headline(ctx context.Context, aggregateID string) (string, error) {
	id, _ := uuid.Parse(aggregateID)
	order, err := b.Get(ctx, id)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return string(order.Status), err
}
