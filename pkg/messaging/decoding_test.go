package messaging_test

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

// routed has a slice, which a handler can change for whoever shares it.
type routed struct {
	Parcel label
	Stops  []int
}

func (routed) EventType() string     { return "parcel.routed" }
func (r routed) AggregateID() string { return string(r.Parcel) }

type label string

func (l *label) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case `"hangs"`:
		select {}
	case `"exits"`:
		runtime.Goexit()
	}
	return json.Unmarshal(data, (*string)(l))
}

func (r *rig) route(parcels ...string) {
	for _, id := range parcels {
		r.Publish(exchange, "parcel.routed", testkit.Message(id, routed{Parcel: label(id), Stops: []int{1}}))
	}
}

func recordNextStop(ctx context.Context, tx messaging.Tx, m messaging.Message[routed]) error {
	m.Event.Stops[0]++
	_, err := tx.Exec(ctx, noteStep, m.ID, m.Event.Stops[0])
	return err
}

func TestHandlerThatRunsAgainGetsTheEventAsItWasSent(t *testing.T) {
	r := newRig(t)
	n, collided := r.node(false), false
	n.Subscribe(queue, messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[routed]) error {
		err := recordNextStop(ctx, tx, m)
		if !collided {
			collided = true
			return errors.Join(err, raise("40001")(ctx, tx))
		}
		return err
	}))
	n.start()
	r.route("a")
	r.AwaitInt(2, db, "SELECT coalesce(sum(step), 0) FROM effects")
}

func TestDecoderThatNeverReturnsHarmsOnlyItsOwnMessage(t *testing.T) {
	r := newRig(t)
	r.config.HandlerTimeout = 2 * time.Second
	n := r.node(false)
	n.Subscribe(queue, messaging.On(recordNextStop))
	n.start()
	r.route("a", "hangs", "b", "exits", "c")

	r.AwaitInt(3, db, effects)
	causes := map[string]string{"hangs": "timed out after 2s", "exits": "runtime.Goexit"}
	for _, dead := range r.Take(2, "dlq") {
		assert.Equal(t, "unreadable", dead.Headers["x-failed-reason"])
		assert.Contains(t, dead.Headers["x-failed-error"], causes[dead.MessageId])
	}
}
