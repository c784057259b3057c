package messaging_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

// deliver is a command.
type deliver struct{ Parcel string }

func (deliver) EventType() string     { return "parcel.deliver" }
func (d deliver) AggregateID() string { return d.Parcel }
func (deliver) Exchange() string      { return exchange }
func (d deliver) BusinessKey() string { return d.Parcel }

func TestCommandGoesToItsReceiversExchangeAndTakesEffectOnceForItsKey(t *testing.T) {
	r := newRig(t)
	for range 2 {
		n := r.node(false)
		n.Subscribe(queue, messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[deliver]) error {
			if m.Event.Parcel == "b" && m.Attempt == 1 {
				return errors.New("a failure must not use the key up")
			}
			return record(ctx, tx, message{ID: m.ID, Event: scanned{Parcel: m.Event.Parcel}})
		}))
		n.start()
	}
	send := func(n *node) error {
		return n.InTx(t.Context(), func(tx messaging.Tx) error {
			return errors.Join(messaging.Enqueue(t.Context(), tx, deliver{"a"}), messaging.Enqueue(t.Context(), tx, deliver{"b"}))
		})
	}
	require.ErrorContains(t, send(r.node(false)), `goes to "parcel", which is not in Config.SendsTo`)

	r.config.SendsTo = []string{exchange}
	sender := r.node(false).start()
	for range 10 {
		require.NoError(t, send(sender))
	}
	r.AwaitInt(20, db, "SELECT count(*) FROM messaging_inbox WHERE status = 'processed'")
	assert.Equal(t, "a b", r.Text(db, "SELECT string_agg(parcel, ' ' ORDER BY parcel) FROM effects"))
}

// scannedV2 has renamed a field, so it is a type of its own, published beside the first for as long as anyone needs that.
type scannedV2 struct {
	Barcode string `json:"barcode"`
}

func (scannedV2) EventType() string     { return "parcel.scanned.v2" }
func (s scannedV2) AggregateID() string { return s.Barcode }

func TestEventGetsASecondVersionWhileOldAndNewSubscribersRun(t *testing.T) {
	r := newRig(t)
	r.config.Subscriptions[1].Pattern = "parcel.#"
	old, upgraded := r.node(false), r.node(false)
	tolerant := messaging.Options{IgnoreUnknownTypes: true}
	old.SubscribeWith(queue, tolerant, messaging.On(record))
	upgraded.SubscribeWith(other, tolerant, messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[scannedV2]) error {
		return record(ctx, tx, message{ID: m.ID, Event: scanned{m.Event.Barcode, 2}})
	}))
	old.start()
	upgraded.start()

	require.NoError(t, r.producer().InTx(t.Context(), func(tx messaging.Tx) error {
		return errors.Join(messaging.Enqueue(t.Context(), tx, scanned{"a", 1}), messaging.Enqueue(t.Context(), tx, scannedV2{"a"}))
	}))
	old.await(2, "acks_total", "")
	upgraded.await(2, "acks_total", "")
	assert.Equal(t, "1 2", r.Text(db, "SELECT string_agg(step::text, ' ' ORDER BY step) FROM effects"))
	assert.Zero(t, r.Depth("dlq"))
}

func TestOnlyAnOptionalEventMayHaveNoSubscriber(t *testing.T) {
	eachTopology(t, func(t *testing.T, r *rig) {
		r.config.Subscriptions, r.config.OptionalEvents = nil, []string{"parcel.scanned.v2"}
		require.NoError(t, r.producer().InTx(t.Context(), func(tx messaging.Tx) error {
			return errors.Join(messaging.Enqueue(t.Context(), tx, scannedV2{"a"}), messaging.Enqueue(t.Context(), tx, scanned{"a", 1}))
		}))
		r.AwaitInt(2, db, published)
		assert.Equal(t, "parcel.scanned", r.Take(1, "dlq")[0].Type)
		testkit.Await(t, "the queue that keeps nothing", 0, func() int { return r.Depth("parcel.optional") })
	})
}
