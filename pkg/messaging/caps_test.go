package messaging_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

func TestQueueDropsNothingWhileItsSubscriberIsAway(t *testing.T) {
	r := newRig(t)
	r.producer().emit(1000)
	r.AwaitInt(1000, db, published)
	require.Zero(t, r.Depth("dlq"))
	r.consumer(record)
	r.AwaitInt(1000, db, effects)
}

func TestQueueWithTheFormerCapWorksUntilItIsMadeAgain(t *testing.T) {
	r := newRig(t)
	r.capQueues()
	r.consumer(record).stop()
	r.config.Topology = messaging.Topology{}

	consumer := r.consumer(record)
	require.NoError(t, consumer.Check(t.Context()))
	producer := r.producer()
	producer.emit(200)
	r.AwaitInt(200, db, effects)
	status := httptest.NewRecorder()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/messaging/status", nil)
	request.Header.Set("Authorization", "Bearer token")
	producer.AdminHandler("token").ServeHTTP(status, request)
	assert.Contains(t, status.Body.String(), `"max_length":300`, "so that ops paces what it sends there")

	consumer.stop()
	producer.stop()
	r.change(func(ch *amqp.Channel) error { _, err := ch.QueueDelete(queue, false, true, false); return err })
	r.producer().emit(400)
	r.AwaitInt(600, db, published)
	r.AwaitDepth(400, queue)
}

func TestSomeoneElsesExchangeIsRefusedAndNothingIsChanged(t *testing.T) {
	r := newRig(t)
	r.change(func(ch *amqp.Channel) error {
		return ch.ExchangeDeclare(exchange, "direct", true, false, false, false, nil)
	})
	n := r.node(false)
	n.Subscribe(queue, messaging.On(record))
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx) })
	testkit.Await(t, "a refusal", true, func() bool { return strings.Contains(n.Ready().Error(), "already exists") })
	assert.ErrorContains(t, n.Ready(), "Topology.Provisioned")
	assert.NotContains(t, n.Ready().Error(), "TOPOLOGY")
	stop()
	running.Wait()
	assert.ErrorContains(t, r.OnChannel(func(ch *amqp.Channel) error {
		return ch.ExchangeDeclarePassive("dlx", "topic", true, false, false, false, nil)
	}), "NOT_FOUND")
}
