package messaging

import (
	"context"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/text"
)

type fuzzed struct{ ID string }

func (fuzzed) EventType() string     { return "fuzzed" }
func (f fuzzed) AggregateID() string { return f.ID }

// FuzzIncomingMessage holds that whatever reaches the inbox insert can be stored. A value that could not
// would fail the claim, which is taken for an outage and tried for ever.
func FuzzIncomingMessage(f *testing.F) {
	f.Add("id", "fuzzed", "1", []byte(`{"ID":"a"}`))
	f.Add("a\x00", "", "x", []byte(`{"ID":"\u0000"}`))
	f.Add("id", "fuzzed", "", []byte(`{"ID":"\ud800"}`))
	handlers := map[string]Handler{"fuzzed": On(func(context.Context, Tx, Message[fuzzed]) error { return nil })}
	f.Fuzz(func(t *testing.T, id, eventType, version string, body []byte) {
		raw := amqp.Delivery{MessageId: id, Type: eventType, Body: body, Headers: amqp.Table{"schema_version": version}}
		d := newDelivery(broker.Read(raw), handlers, Options{})
		if d.unreadable == nil {
			require.True(t, text.Storable(d.ID) && text.Storable(d.Type))
			require.NotNil(t, d.call)
		}
		require.True(t, text.Storable(d.aggregateID))
		require.LessOrEqual(t, len(d.aggregateID), broker.MaxName)
	})
}

// FuzzDeadLetterHeaders holds that any headers give a failure that the parking lot can store.
func FuzzDeadLetterHeaders(f *testing.F) {
	f.Add("q", "maxlen", "3", uint8(1))
	f.Add("\x00\xff", "failed", "-99999999999999999999", uint8(0))
	f.Fuzz(func(t *testing.T, queue, reason, attempts string, shape uint8) {
		deaths := []any{nil, []any{amqp.Table{"queue": queue, "reason": []byte(reason)}}, []any{reason}, []any{}, reason}
		failure := broker.Read(amqp.Delivery{Headers: amqp.Table{
			"x-death": deaths[int(shape)%len(deaths)], "x-failed-queue": queue, "x-failed-reason": reason, "x-failed-error": queue + reason, "x-failed-attempts": attempts,
		}}).Failure
		require.Contains(t, []string{"failed", "unreadable", "overflowed", "expired", "unroutable"}, failure.Reason)
		require.True(t, text.Storable(failure.Queue) && text.Storable(failure.Error))
		require.LessOrEqual(t, len(failure.Error), broker.MaxError)
		require.True(t, failure.Attempts >= 0 && failure.Attempts < 1<<31)
	})
}
