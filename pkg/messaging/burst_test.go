package messaging_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/messaging"
)

func TestBurstDoesNotShedFromAQueueWhoseConsumerKeepsUp(t *testing.T) {
	// It does not run beside the other tests, whose load would make this a consumer that cannot keep up.
	for _, relays := range []int{1, 3} {
		t.Run(fmt.Sprint(relays, " relays"), func(t *testing.T) {
			r := newRig(t)
			r.capQueues()
			r.config.Subscriptions = r.config.Subscriptions[:1]
			consumer := r.node(false)
			consumer.SubscribeWith(queue, messaging.Options{SharedTx: true}, messaging.On(record))
			consumer.start()
			var bursts sync.WaitGroup
			for range relays {
				producer := r.producer()
				bursts.Go(func() { producer.emit(1000) })
			}
			bursts.Wait()
			r.AwaitInt(1000*relays, db, effects)
			assert.Zero(t, r.Depth("dlq"))
		})
	}
}

func TestStuckConsumerDoesNotHoldOtherSubscribersBack(t *testing.T) {
	for name, c := range map[string]struct {
		shared   bool
		prefetch int
	}{"own transactions": {false, 256}, "shared transactions": {true, 512}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.capQueues()
			stuck := r.node(false)
			options := messaging.Options{Timeout: time.Hour, SharedTx: c.shared}
			stuck.SubscribeWith(other, options, messaging.On(func(context.Context, messaging.Tx, message) error {
				<-t.Context().Done()
				return nil
			}))
			stuck.start()
			r.consumer(record)
			r.producer().emit(1000)
			r.AwaitInt(1000, db, effects)
			r.AwaitDepth(1000-c.prefetch-300, "dlq") // all that neither its prefetch nor its queue holds
		})
	}
}

type padded struct {
	Step    int
	Padding string
}

func (padded) EventType() string   { return "parcel.padded" }
func (padded) AggregateID() string { return "p" }

func TestLargeEventsArePublishedInTheOrderWritten(t *testing.T) {
	r := newRig(t)
	r.config.Topology.Quorum = true // where batches overlap
	const n = 1500
	producer, padding := r.producer(), strings.Repeat("x", 10_000)
	require.NoError(t, producer.InTx(t.Context(), func(tx messaging.Tx) error {
		for step := range n {
			require.NoError(t, messaging.Enqueue(t.Context(), tx, padded{step, padding}))
		}
		return nil
	}))
	for want, delivery := range r.Take(n, queue) {
		var got struct{ Step int }
		require.NoError(t, json.Unmarshal(delivery.Body, &got))
		require.Equal(t, want, got.Step)
	}
}
