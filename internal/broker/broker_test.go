package broker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/retry"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const queue = "q"

// connect declares one queue, and returns a connection and a sender for it.
func connect(t *testing.T) (*testkit.System, *broker.Conn, *broker.Sender) {
	t.Parallel()
	s := testkit.NewSystem(t)
	dialer, err := broker.NewDialer("amqp://127.0.0.1:1," + s.AMQPURL()) // the first node is down
	require.NoError(t, err)
	sender := &broker.Sender{Dialer: dialer, Topology: broker.Topology{
		Caps: map[string]broker.Cap{queue: {MaxLength: 300, TTL: time.Hour}}, Bindings: []broker.Binding{{Queue: queue, Exchange: "e", Pattern: "#"}},
	}}
	t.Cleanup(sender.Close)
	require.NoError(t, sender.Prepare(t.Context()))
	conn, err := dialer.Dial(t.Context(), "test")
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return s, conn, sender
}

func to(key, id string, size int) broker.Outgoing {
	return broker.Outgoing{Message: broker.Message{ID: id, Body: make([]byte, size)}, RoutingKey: key}
}

func TestEachMessageOfASendGetsItsOwnAnswer(t *testing.T) {
	s, _, sender := connect(t)
	results := sender.Send(t.Context(), []broker.Outgoing{
		to(queue, "good", 1), to("nowhere", "returned", 1), to(queue, strings.Repeat("x", 256), 1), to(queue, "also good", 1),
	})
	assert.NoError(t, results[0])
	assert.ErrorIs(t, results[1], broker.ErrReturned)
	assert.ErrorIs(t, results[2], broker.ErrNeverAccepted)
	assert.NoError(t, results[3])
	assert.NoError(t, broker.LinkFailure(results))
	assert.Equal(t, 2, s.Depth(queue))
}

func TestStreamHoldsNoMoreBytesThanItsPrefetch(t *testing.T) {
	_, conn, sender := connect(t)
	const n, size, fit = 40, 1 << 20, 4
	for i := range n {
		require.NoError(t, sender.Send(t.Context(), []broker.Outgoing{to(queue, fmt.Sprint(i), size)})[0])
	}
	stream, err := conn.Consume(t.Context(), queue, broker.Prefetch{Count: 256, Bytes: fit * size})
	require.NoError(t, err)

	// For longer than the client bears a silent connection.
	time.Sleep(9 * time.Second)
	assert.LessOrEqual(t, len(stream.Deliveries), fit+1)
	for i := range n {
		select {
		case d := <-stream.Deliveries:
			require.Equal(t, fmt.Sprint(i), d.ID)
			require.NoError(t, stream.Ack(d))
		case <-stream.Ended:
			t.Fatal("the pause cost the connection")
		}
	}
	assert.Zero(t, stream.Progress())
}

func TestAckCoversNoDeliveryButItsOwn(t *testing.T) {
	s, conn, sender := connect(t)
	sender.Send(t.Context(), []broker.Outgoing{to(queue, "a", 1), to(queue, "b", 1), to(queue, "c", 1)})
	stream, err := conn.Consume(t.Context(), queue, broker.Prefetch{Count: 3, Bytes: 100})
	require.NoError(t, err)
	a, _, c := <-stream.Deliveries, <-stream.Deliveries, <-stream.Deliveries
	require.NoError(t, stream.Ack(c, a))
	conn.Close()
	assert.Equal(t, "b", s.Take(1, queue)[0].MessageId)
}

func TestOnlyHeadersThatAreSafeToSendAgainAreKept(t *testing.T) {
	headers := amqp.Table{
		"schema_version": int32(2), "tenant": "acme",
		"x-death": []any{}, "x-first-death-queue": "q", "CC": "q", "large": strings.Repeat("x", 513), "binary": "\xff",
	}
	read := broker.Read(amqp.Delivery{Headers: headers})
	assert.Equal(t, map[string]string{"tenant": "acme"}, read.OwnHeaders())
	assert.Equal(t, "2", read.Headers["schema_version"])
	assert.Contains(t, read.Headers[broker.HeaderForeign], `"binary"`)
	assert.NotRegexp(t, "death|CC", read.Headers)
	for i := range 100 {
		headers[fmt.Sprint("h", i)] = "v"
	}
	assert.Len(t, broker.Read(amqp.Delivery{Headers: headers}).OwnHeaders(), 16)
}

func TestOutageSaysThatItIsTheBrokers(t *testing.T) {
	dialer, err := broker.NewDialer("amqp://127.0.0.1:1")
	require.NoError(t, err)
	results := (&broker.Sender{Dialer: dialer}).Send(t.Context(), []broker.Outgoing{to(queue, "a", 1)})
	assert.ErrorIs(t, broker.LinkFailure(results), retry.ErrBrokerDown)
}
