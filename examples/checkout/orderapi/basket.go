package orderapi

import (
	"fmt"
	"maps"

	"github.com/bojanz/currency"

	"example.com/orderflow/pkg/events"
)

// Why an order has not been paid.
const (
	Cancelled     = "cancelled"
	Declined      = "declined"
	OutOfStock    = "out_of_stock"
	Changed       = "changed"
	PaidElsewhere = "paid_elsewhere"
	TimedOut      = "timed_out"
)

// Basket is what an order holds, as far as stock and money go.
type Basket struct {
	Total    int64            `json:"total"`
	Currency string           `json:"currency"`
	Units    map[string]int64 `json:"units"`
}

// BasketOf returns an order's basket.
func BasketOf(order events.Order) Basket {
	b := Basket{Total: order.TotalAmount, Currency: order.Currency, Units: map[string]int64{}}
	for _, item := range order.Items {
		b.Units[item.SKU] += item.Quantity // real orders repeat a SKU
	}
	return b
}

// Price is the total as people write it, such as "59.97 GBP".
func (b Basket) Price() string {
	amount, err := currency.NewAmountFromInt64(b.Total, b.Currency)
	if err != nil {
		return fmt.Sprintf("%d minor units of %s", b.Total, b.Currency)
	}
	return amount.String()
}

// Obstacle says why the order can no longer be paid for with this basket, or "" if it can.
func (b Basket) Obstacle(order events.Order) string {
	switch now := BasketOf(order); {
	case order.Status == events.Cancelled:
		return Cancelled
	case order.Status != events.Created:
		return PaidElsewhere
	case b.Total != now.Total || b.Currency != now.Currency || !maps.Equal(b.Units, now.Units):
		return Changed
	}
	return ""
}

// HasShipped counts delivered too, because an operator may have skipped the event before it.
func HasShipped(status events.Status) bool {
	return status == events.Shipped || status == events.Delivered
}
