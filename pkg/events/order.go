// Package events holds what services say to each other, and the one list of who listens to what.
//
// These types are a wire format: messages in this shape may sit in a queue or the parking lot through many
// releases. Add fields; never rename, retype or remove one. docs/events.md has the rules.
package events

import (
	"errors"
	"time"
)

// Status is a stage in an order's life.
type Status string

// An order goes created, paid, shipped, delivered. It can be cancelled until it ships.
const (
	Created   Status = "created"
	Paid      Status = "paid"
	Shipped   Status = "shipped"
	Delivered Status = "delivered"
	Cancelled Status = "cancelled"
)

// MaxAmount is the largest whole number that every JSON reader holds exactly. It bounds totals and item counts.
const MaxAmount = 1<<53 - 1

// Order is the whole order after a change, exactly as the Order API returns it. Because each event stands
// alone, a subscriber can apply a later one without waiting for an earlier one.
type Order struct {
	ID              string    `json:"id"`
	Reference       string    `json:"reference,omitempty"`
	Status          Status    `json:"status"`
	Version         int64     `json:"version"`
	Customer        Customer  `json:"customer"`
	ShippingAddress string    `json:"shipping_address,omitempty"`
	Currency        string    `json:"currency"`
	Items           []Item    `json:"items"`
	TotalAmount     int64     `json:"total_amount"`
	CreatedAt       time.Time `json:"created_at"`
	UpdatedAt       time.Time `json:"updated_at"`
}

// Customer is who placed an order.
type Customer struct {
	Email string `json:"email"`
	Name  string `json:"name,omitempty"`
}

// Item is one line of an order. UnitAmount is in the currency's minor unit.
type Item struct {
	SKU        string `json:"sku"`
	Name       string `json:"name,omitempty"`
	Quantity   int64  `json:"quantity"`
	UnitAmount int64  `json:"unit_amount"`
}

// AggregateID is the order's id.
func (o Order) AggregateID() string { return o.ID }

// Sequence numbers an order's events by its version, for subscribers that take them in order.
func (o Order) Sequence() (number int64, began time.Time) { return o.Version, o.CreatedAt }

// Validate refuses a received order that no subscriber could make sense of.
func (o Order) Validate() error {
	if o.Version < 1 || o.Currency == "" || o.TotalAmount < 0 {
		return errors.New("it needs a version from 1, a currency and a total_amount from 0")
	}
	var count int64
	for _, item := range o.Items {
		if item.Quantity < 0 || item.Quantity > MaxAmount-count {
			return errors.New("its quantities are negative or add up to more than 2^53-1")
		}
		count += item.Quantity
	}
	return nil
}

// OrderCreated says that an order was placed.
type OrderCreated struct{ Order }

// EventType is "order.created".
func (OrderCreated) EventType() string { return "order.created" }

// OrderUpdated says that an order's state, items or address changed.
type OrderUpdated struct{ Order }

// EventType is "order.updated".
func (OrderUpdated) EventType() string { return "order.updated" }

// PublicFields lists what operators may see of an order without revealing it. A new field is masked until it is here.
func PublicFields() map[string][]string {
	order := []string{
		"id", "status", "version", "currency", "total_amount", "created_at", "updated_at",
		"items.sku", "items.quantity", "items.unit_amount",
	}
	return map[string][]string{OrderCreated{}.EventType(): order, OrderUpdated{}.EventType(): order}
}

// PersonalFields lists what erasing a customer takes out of an order, wherever that is stored. Each field of an order
// must be here or among the public ones.
func PersonalFields() []string {
	return []string{"customer.email", "customer.name", "shipping_address", "reference", "items.name"}
}
