// Package ordertest is what the tests of the example services add to testkit: orders, and a check of every
// HTTP exchange against the OpenAPI documents.
package ordertest

import (
	"net/http"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

// Body is the order that the manual uses as its example.
const Body = `{"reference":"PO-1001","customer":{"email":"ada@example.com","name":"Ada Lovelace"},` +
	`"shipping_address":"12 Mill Lane, Leeds","currency":"GBP",` +
	`"items":[{"sku":"85123A","name":"Tea light holder","quantity":6,"unit_amount":255}]}`

// Order is a valid order, for an event published by hand.
func Order(id string, version int64, status events.Status) events.Order {
	return events.Order{
		ID: id, Version: version, Status: status, Currency: "GBP", TotalAmount: 255 * version,
		Customer: events.Customer{Email: "ada@example.com"},
		Items:    []events.Item{{SKU: "85123A", Quantity: version, UnitAmount: 255}},
	}
}

// Place places n orders, and returns the last.
func Place(s *testkit.System, n int) (order events.Order) {
	s.T.Helper()
	for range n {
		answer := Do(s.T, http.MethodPost, s.Service("order").URL+"/orders", Body)
		order = testkit.Decode[events.Order](s.T, http.StatusCreated, answer)
	}
	return order
}
