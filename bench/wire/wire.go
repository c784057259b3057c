// Package wire is the one payload and set of headers that every contender carries.
package wire

import "time"

// Request is the body of each POST /orders.
const Request = `{"reference":"PO-1001","customer":{"email":"ada@example.com","name":"Ada Lovelace"},` +
	`"shipping_address":"12 Mill Lane, Leeds","currency":"GBP","items":[{"sku":"85123A","name":"Tea light holder","quantity":6,"unit_amount":255}]}`

// Event is the 400-byte event for that request, with %s for the order's id.
const Event = `{"id":"%s","reference":"PO-1001","status":"created","version":1,"customer":{"email":"ada@example.com","name":"Ada Lovelace"},` +
	`"shipping_address":"12 Mill Lane, Leeds","currency":"GBP","items":[{"sku":"85123A","name":"Tea light holder","quantity":6,"unit_amount":255}],` +
	`"total_amount":1530,"created_at":"2026-01-01T09:00:00.123Z","updated_at":"2026-01-01T09:00:00.123Z"}`

// Steps is how many calls a workflow makes.
const Steps = 3

// Traceparent stands for any.
const Traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

// Headers are those that Orderflow's relay sends.
func Headers(messageID, orderID string) map[string]string {
	return map[string]string{
		"causation_id": messageID, "schema_version": "1", "traceparent": Traceparent, "ce-id": messageID, "ce-type": "order.created",
		"ce-source": "order", "ce-subject": orderID, "ce-time": time.Now().UTC().Format(time.RFC3339Nano), "ce-specversion": "1.0",
	}
}

// Slow is the destination, and the argument, of the jobs that take a second and write nothing.
const Slow = "slow"
