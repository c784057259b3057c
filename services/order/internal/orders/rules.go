package orders

import (
	"fmt"
	"slices"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
)

// Move is a step from one state to another, named as in the API.
type Move struct {
	Name string
	To   events.Status
	From []events.Status
}

// Moves is the whole state machine.
func Moves() []Move {
	return []Move{
		{"pay", events.Paid, []events.Status{events.Created}},
		{"ship", events.Shipped, []events.Status{events.Paid}},
		{"deliver", events.Delivered, []events.Status{events.Shipped}},
		{"cancel", events.Cancelled, []events.Status{events.Created, events.Paid}},
	}
}

// A Change edits an order in place, and reports whether anything is different.
type Change interface {
	Apply(order *events.Order) (changed bool, err error)
}

// Apply moves the order. Asking for the state it is already in changes nothing.
func (m Move) Apply(order *events.Order) (bool, error) {
	if order.Status == m.To {
		return false, nil
	}
	if !slices.Contains(m.From, order.Status) {
		return false, &StateError{Wanted: m.Name + " the order", Current: order.Status}
	}
	order.Status = m.To
	return true, nil
}

// Patch changes the fields that are not nil.
type Patch struct {
	Items           []events.Item
	ShippingAddress *string
}

// Apply changes items while the order is created, and its address until it ships.
func (p Patch) Apply(order *events.Order) (changed bool, err error) {
	if p.Items != nil && order.Status != events.Created {
		return false, &StateError{Wanted: "change the order's items", Current: order.Status}
	}
	if p.ShippingAddress != nil && order.Status != events.Created && order.Status != events.Paid {
		return false, &StateError{Wanted: "change the order's shipping_address", Current: order.Status}
	}
	if p.ShippingAddress != nil && order.Customer.Email == messaging.Erased { // no later erasure would find it
		return false, &StateError{Wanted: "give an erased customer's order an address", Current: order.Status}
	}
	if p.Items != nil && !slices.Equal(p.Items, order.Items) {
		order.Items, changed = p.Items, true
		order.TotalAmount, _ = Total(p.Items)
	}
	if p.ShippingAddress != nil && *p.ShippingAddress != order.ShippingAddress {
		order.ShippingAddress, changed = *p.ShippingAddress, true
	}
	return changed, nil
}

// Total adds up the lines, and reports whether both the amount and the number of units are within events.MaxAmount.
func Total(items []events.Item) (total int64, ok bool) {
	var units int64
	for _, item := range items {
		if item.Quantity > events.MaxAmount-units || item.Quantity > 0 && item.UnitAmount > (events.MaxAmount-total)/item.Quantity {
			return 0, false
		}
		units += item.Quantity
		total += item.Quantity * item.UnitAmount
	}
	return total, true
}

// StateError refuses a change that the order's state does not allow.
type StateError struct {
	Wanted  string
	Current events.Status
}

func (e *StateError) Error() string {
	return fmt.Sprintf("cannot %s while it is %s", e.Wanted, e.Current)
}

// Allowed names the moves that are open from the current state.
func (e *StateError) Allowed() []string {
	allowed := []string{}
	for _, move := range Moves() {
		if slices.Contains(move.From, e.Current) {
			allowed = append(allowed, move.Name)
		}
	}
	return allowed
}
