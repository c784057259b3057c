package httpapi

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/order/internal/orders"
)

// FuzzRequestBody holds that a body is either refused with a 4xx, or gives an order that can be stored and consumed.
func FuzzRequestBody(f *testing.F) {
	f.Add([]byte(`{"customer":{"email":"a@example.com","name":"A"},"currency":"gbp","items":[{"sku":"A","quantity":6.0,"unit_amount":255}]}`))
	f.Add([]byte(`{"items":[null,{"quantity":1e3}],"shipping_address":"\u0000","customer":[]}`))
	f.Add([]byte(`{"items":[`))
	f.Fuzz(func(t *testing.T, body []byte) {
		var problem *web.Problem
		if patch, err := parse(body, (*reader).patch); err != nil {
			require.ErrorAs(t, err, &problem)
		} else {
			_, ok := orders.Total(patch.Items)
			require.True(t, ok)
		}
		order, err := parse(body, (*reader).order)
		if err != nil {
			require.ErrorAs(t, err, &problem)
			require.Contains(t, []int{400, 422}, problem.Status)
			return
		}
		require.True(t, json.Valid(body))
		require.NotEmpty(t, order.Items)
		typed := order.Reference + order.Customer.Email + order.Customer.Name + order.ShippingAddress
		require.True(t, utf8.ValidString(typed))
		require.NotContains(t, typed, "\x00")
		order.Version = 1
		require.NoError(t, order.Validate())
	})
}
