package httpapi

import (
	"crypto/sha256"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/services/order/internal/orders"
)

func hashOf[V1 orderV1 | patchV1, Body any](t *testing.T, body Body) []byte {
	hash, err := fingerprint[V1]("POST", "/orders", body)
	require.NoError(t, err)
	return hash
}

func TestFingerprintIsTheOneThatStoredKeysHave(t *testing.T) {
	stored := func(body string) []byte {
		hash := sha256.Sum256([]byte("POST /orders\n" + body + "\n"))
		return hash[:]
	}
	order := events.Order{Customer: events.Customer{Email: "a@example.com"}, Currency: "GBP", Items: []events.Item{{SKU: "<", Quantity: 1}}}
	assert.Equal(t, stored(`{"id":"","status":"","version":0,"customer":{"email":"a@example.com"},"currency":"GBP",`+
		`"items":[{"sku":"\u003c","quantity":1,"unit_amount":0}],"total_amount":0,`+
		`"created_at":"0001-01-01T00:00:00Z","updated_at":"0001-01-01T00:00:00Z"}`), hashOf[orderV1](t, order))
	assert.Equal(t, stored(`{"Items":null,"ShippingAddress":null}`), hashOf[patchV1](t, orders.Patch{}))
	assert.Equal(t, stored(`{"Items":null,"ShippingAddress":""}`), hashOf[patchV1](t, orders.Patch{ShippingAddress: new("")}))
}

func TestRepeatStillMatchesAfterAFieldIsAdded(t *testing.T) {
	type laterItem struct {
		GiftWrap bool `json:"gift_wrap"`
		events.Item
	}
	type laterOrder struct {
		Coupon string `json:"coupon"`
		events.Order
		Items []laterItem `json:"items"`
	}
	item := events.Item{SKU: "A", Quantity: 1, UnitAmount: 5}
	order := events.Order{Currency: "GBP", Items: []events.Item{item}}
	before := hashOf[orderV1](t, order)

	assert.Equal(t, before, hashOf[orderV1](t, laterOrder{Order: order, Items: []laterItem{{Item: item}}}))
	assert.NotEqual(t, before, hashOf[orderV1](t, laterOrder{Order: order, Items: []laterItem{{Item: item}}, Coupon: "X"}))
	assert.NotEqual(t, before, hashOf[orderV1](t, laterOrder{Order: order, Items: []laterItem{{Item: item, GiftWrap: true}}}))
}
