package messaging_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

// moved is an event with a number.
type moved struct {
	Parcel string
	Step   int64
	Sent   time.Time
}

func (moved) EventType() string              { return "parcel.moved" }
func (m moved) AggregateID() string          { return m.Parcel }
func (m moved) Sequence() (int64, time.Time) { return m.Step, m.Sent }

// weighed has a number too, and no handler.
type weighed struct{ moved }

func (weighed) EventType() string { return "parcel.weighed" }

const (
	held       = "SELECT count(*) FROM messaging_held"
	steps      = "SELECT coalesce(string_agg(step::text, ' ' ORDER BY seq), '') FROM effects WHERE parcel = $1"
	outOfOrder = "SELECT count(*) FROM (SELECT step, rank() OVER (PARTITION BY parcel ORDER BY seq) FROM effects) e WHERE step <> rank"
)

func (r *rig) orderedConsumer(options messaging.Options, fail func(messaging.Message[moved]) error) *node {
	n := r.node(false)
	options.InOrder = true
	n.SubscribeWith(queue, options, messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[moved]) error {
		return errors.Join(record(ctx, tx, message{ID: m.ID, Attempt: m.Attempt, Event: scanned{m.Event.Parcel, int(m.Event.Step)}}), fail(m))
	}))
	return n.start()
}

func neverFail(messaging.Message[moved]) error { return nil }

func move(parcel string, step int64) amqp.Publishing {
	return testkit.Message(fmt.Sprint(parcel, "/", step), moved{Parcel: parcel, Step: step, Sent: time.Now().Add(time.Hour)})
}

func TestHandlersSeeEachAggregateInOrderHoweverItArrives(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newRig(t)
			r.config.Topology.Quorum = true
			broker, database := testkit.Proxy(t, r.AMQPURL()), testkit.Proxy(t, r.databaseURL)
			r.config.URL, r.databaseURL = broker.URL, database.URL
			failSome := func(m messaging.Message[moved]) error {
				if m.Attempt == 1 && crc32.ChecksumIEEE(fmt.Append(nil, seed, m.ID))%10 == 0 {
					return errors.New("not yet")
				}
				return nil
			}
			replicas := []*node{r.orderedConsumer(messaging.Options{}, failSome), r.orderedConsumer(messaging.Options{}, failSome)}

			const parcels, length = 40, 6
			random := rand.New(rand.NewPCG(seed, 0))
			var messages []amqp.Publishing
			for i := range parcels * length {
				for range 1 + random.IntN(2) {
					messages = append(messages, move(fmt.Sprint("p", i/length), int64(i%length+1)))
				}
			}
			random.Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })

			for part := range slices.Chunk(messages, 100) {
				r.Publish(exchange, "parcel.moved", part...)
				// To the servers, cut connections are a kill: the transactions roll back and the acks never come.
				require.NoError(t, errors.Join(broker.Cut(), database.Cut()))
				at := random.IntN(2)
				replicas[at].stop()
				replicas[at] = r.orderedConsumer(messaging.Options{}, failSome)
			}
			r.AwaitInt(parcels*length, db, effects)
			r.AwaitInt(0, db, held)
			assert.Zero(t, r.Int(db, outOfOrder))
			assert.Zero(t, r.Depth("dlq"))
		})
	}
}

func TestFailingEventHoldsBackItsOwnAggregateUntilItIsReplayed(t *testing.T) {
	r := newRig(t)
	consumer := r.orderedConsumer(messaging.Options{}, func(m messaging.Message[moved]) error {
		if m.ID == "a/2" && m.CorrelationID != "replayed" {
			return errors.New("no")
		}
		return nil
	})
	r.Publish(exchange, "parcel.moved", move("a", 4), move("a", 3), move("a", 2), move("a", 1), move("b", 1))
	dead := r.Take(1, "dlq")[0]
	assert.Subset(t, dead.Headers, amqp.Table{"x-failed-attempts": int64(3), "sequence": "2", "ce-subject": "a"})
	r.AwaitInt(2, db, held)
	r.AwaitInt(2, db, effects)
	assert.Equal(t, []any{"1", 2, 0}, []any{r.Text(db, steps, "a"), consumer.count("held_events", queue), r.Depth(queue)})
	assert.Zero(t, r.Int(db, "SELECT count(*) FROM messaging_held WHERE due_at IS NOT NULL"))
	testkit.Await(t, "the age of the oldest", true, func() bool { return consumer.count("held_oldest_age_seconds", queue) > 0 })

	r.Publish("", queue, amqp.Publishing{MessageId: dead.MessageId, Type: dead.Type, Body: dead.Body, CorrelationId: "replayed"})
	r.AwaitInt(5, db, effects+" WHERE attempt = 1")
	assert.Equal(t, "1 2 3 4", r.Text(db, steps, "a"))
}

func TestTypeWithNoHandlerOnlyMovesTheCountOn(t *testing.T) {
	r := newRig(t)
	r.orderedConsumer(messaging.Options{}, neverFail)
	now := time.Now()
	require.NoError(t, r.producer().InTx(t.Context(), func(tx messaging.Tx) error {
		return errors.Join(messaging.Enqueue(t.Context(), tx, moved{"a", 3, now}),
			messaging.Enqueue(t.Context(), tx, weighed{moved{"a", 2, now}}), messaging.Enqueue(t.Context(), tx, moved{"a", 1, now}))
	}))
	r.AwaitInt(2, db, effects)
	assert.Equal(t, "1 3", r.Text(db, steps, "a"))
}

func TestAggregatesFromBeforeTheSubscriptionArePassedOverUnlessAskedFor(t *testing.T) {
	t.Parallel()
	for history, want := range map[bool]string{false: "", true: "1 2"} {
		t.Run(fmt.Sprint("history ", history), func(t *testing.T) {
			r := newRig(t)
			r.orderedConsumer(messaging.Options{History: history}, neverFail)
			lastWeek := time.Now().Add(-7 * 24 * time.Hour)
			r.Publish(exchange, "parcel.moved", testkit.Message("2", moved{"old", 2, lastWeek}), testkit.Message("1", moved{"old", 1, lastWeek}))
			r.AwaitInt(2, db, "SELECT count(*) FROM messaging_inbox WHERE status = 'processed'")
			assert.Equal(t, want, r.Text(db, steps, "old"))
		})
	}
}

func TestOrderThatCouldWaitForEverIsRefusedAtStartUp(t *testing.T) {
	r := newRig(t)
	inOrder := messaging.Options{InOrder: true}
	assert.EqualError(t, r.node(false).SubscribeWith(other, inOrder),
		`messaging: queue "parcel-other-queue": InOrder needs patterns that end in "#", and "parcel.scanned" could leave numbers out`)
	assert.EqualError(t, r.node(false).SubscribeWith(queue, inOrder, messaging.On(record)),
		`messaging: queue "parcel-queue": InOrder needs events with a Sequence method, and parcel.scanned has none`)
}

func TestSubscriberThatDoesNotAskForOrderStoresNothingForIt(t *testing.T) {
	r := newRig(t)
	n := r.node(false)
	n.Subscribe(queue, messaging.On(func(context.Context, messaging.Tx, messaging.Message[moved]) error { return nil }))
	n.start()
	r.Exec(db, "DROP TABLE messaging_sequences, messaging_held") // so that any statement on them would fail
	r.Publish(exchange, "parcel.moved", move("a", 2), move("a", 1))
	n.await(2, "consumed_total", "success")
}

func TestHeldEventsAreTakenBackWithinTheBoundOnBytes(t *testing.T) {
	r := newRig(t)
	r.config.PrefetchBytes = 1 // so one message at a time
	taken := "SELECT count(*) FROM messaging_held WHERE takings > 0"
	var most atomic.Int64
	consumer := r.orderedConsumer(messaging.Options{}, neverFail)
	for _, parcel := range numbered(5) {
		r.Publish(exchange, "parcel.moved", move(parcel, 2))
	}
	r.AwaitInt(5, db, held)
	consumer.stop()

	r.Exec(db, "UPDATE messaging_sequences SET handled = 1; UPDATE messaging_held SET due_at = now()")
	r.orderedConsumer(messaging.Options{}, func(messaging.Message[moved]) error {
		most.Store(max(most.Load(), int64(r.Int(db, taken))))
		return nil
	})
	r.AwaitInt(5, db, effects)
	assert.EqualValues(t, 1, most.Load())
}
