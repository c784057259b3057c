package messaging_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/messaging"
)

func TestEventInTheCallersTransactionIsSentOnlyIfThatCommits(t *testing.T) {
	r := newRig(t)
	ctx, producer, standard := t.Context(), r.producer(), stdlib.OpenDBFromPool(r.DB(db))
	for step, commit := range []bool{false, true} {
		own, err := r.DB(db).Begin(ctx)
		require.NoError(t, err)
		require.NoError(t, producer.EnqueueTx(ctx, own, scanned{"pgx", step}))
		ownSQL, err := standard.BeginTx(ctx, nil)
		require.NoError(t, err)
		require.NoError(t, producer.EnqueueSQL(ctx, ownSQL, scanned{"sql", step}))
		if commit {
			require.NoError(t, errors.Join(own.Commit(ctx), ownSQL.Commit()))
		} else {
			require.NoError(t, errors.Join(own.Rollback(ctx), ownSQL.Rollback()))
		}
		assert.ErrorIs(t, producer.EnqueueTx(ctx, own, scanned{"late", step}), pgx.ErrTxClosed)
	}
	sent := r.Take(2, queue)
	assert.JSONEq(t, `{"parcel":"pgx","step":1}`, string(sent[0].Body))
	assert.JSONEq(t, `{"parcel":"sql","step":1}`, string(sent[1].Body))
}

// BenchmarkEnqueueTx times an event from its caller's commit to its handler, after the transaction has been
// open for a while. docs/existing-service.md quotes it.
func BenchmarkEnqueueTx(b *testing.B) {
	for _, open := range []time.Duration{0, time.Second} {
		b.Run(fmt.Sprint("open for ", open), func(b *testing.B) {
			r := startRig(b)
			handled := make(chan time.Time)
			r.consumer(func(context.Context, messaging.Tx, message) error {
				handled <- time.Now()
				return nil
			})
			producer := r.producer()
			var waits []time.Duration
			for b.Loop() {
				require.NoError(b, pgx.BeginFunc(b.Context(), r.DB(db), func(tx pgx.Tx) error {
					defer time.Sleep(open)
					return producer.EnqueueTx(b.Context(), tx, scanned{Parcel: "a"})
				}))
				committed := time.Now()
				waits = append(waits, (<-handled).Sub(committed))
			}
			slices.Sort(waits)
			b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(waits[len(waits)-1].Seconds()*1000, "worst-ms")
		})
	}
}

func TestMessageTellsItsOriginThroughRetriesAndOnward(t *testing.T) {
	r := newRig(t)
	type seen struct {
		message
		tenant, correlationID string
	}
	handled := make(chan seen, 10)
	n := r.node(true)
	n.Subscribe(queue, messaging.On(func(ctx context.Context, tx messaging.Tx, m message) error {
		if m.Attempt == 1 {
			return errors.New("not yet")
		}
		handled <- seen{m, messaging.Header(ctx, "tenant"), messaging.CorrelationID(ctx)}
		if m.Event.Step > 0 {
			return messaging.Permanent(errors.New("no"))
		}
		return messaging.Enqueue(ctx, tx, scanned{"a", 1})
	}))
	ctx := messaging.WithCorrelationID(messaging.WithHeader(t.Context(), "tenant", "acme"), "request-1")
	require.NoError(t, n.start().InTx(ctx, func(tx messaging.Tx) error { return messaging.Enqueue(ctx, tx, scanned{"a", 0}) }))

	assert.Equal(t, "acme", r.Take(1, "dlq")[0].Headers["tenant"])
	first, second := <-handled, <-handled
	assert.Equal(t, []string{"acme", "request-1", "request-1"}, []string{first.tenant, first.correlationID, first.CausationID})
	assert.Equal(t, []string{"acme", "request-1", first.ID}, []string{second.tenant, second.correlationID, second.CausationID})
	assert.Equal(t, 1, first.SchemaVersion)
	assert.Equal(t, 1, r.Int(db, "SELECT count(*) FROM messaging_outbox WHERE message_id = $1 AND created_at = $2", first.ID, first.Time))
}

func TestHeaderThatCannotTravelIsRefusedByEnqueue(t *testing.T) {
	r := newRig(t)
	n := r.node(true)
	many := t.Context()
	for i := range 17 {
		many = messaging.WithHeader(many, fmt.Sprint("h", i), "v")
	}
	with := func(name, value string) context.Context { return messaging.WithHeader(t.Context(), name, value) }
	for ctx, why := range map[context.Context]string{
		with("x-death", "v"): "reserved", with("CC", "v"): "reserved", with("traceparent", "v"): "reserved", many: "the limit is 16",
		with("", "v"): "needs a name", with("a", "\x00"): "of text", with("a", strings.Repeat("v", 513)): "at most 512",
	} {
		err := n.InTx(ctx, func(tx messaging.Tx) error { return messaging.Enqueue(ctx, tx, scanned{Parcel: "a"}) })
		assert.ErrorContains(t, err, why)
	}
}

func TestEachQueueHasItsOwnOptions(t *testing.T) {
	r := newRig(t)
	n := r.node(false)
	n.SubscribeWith(queue, messaging.Options{MaxBatch: 1, Workers: 1, NoRetries: true}, messaging.On(func(ctx context.Context, tx messaging.Tx, m message) error {
		if m.ID == "m0" {
			return errors.New("no")
		}
		return record(ctx, tx, m)
	}))
	patient := messaging.Options{Timeout: 300 * time.Millisecond, RetryDelays: []time.Duration{0, 0, 0}}
	n.SubscribeWith(other, patient, messaging.On(func(ctx context.Context, _ messaging.Tx, m message) error {
		if m.ID == "m0" {
			<-ctx.Done()
		}
		return nil
	}))
	n.start()
	r.send(numbered(50)...)

	dead := map[any]amqp.Table{}
	for _, letter := range r.Take(2, "dlq") {
		dead[letter.Headers["x-failed-queue"]] = letter.Headers
	}
	assert.Subset(t, dead[queue], amqp.Table{"x-failed-attempts": int64(1)})
	assert.Subset(t, dead[other], amqp.Table{"x-failed-attempts": int64(4), "x-failed-error": "timed out after 300ms"})
	r.AwaitInt(49, db, "SELECT count(DISTINCT xmin::text) FROM effects")
	assert.Equal(t, 49, r.Int(db, effects+" WHERE message_id = 'm' || seq"), "one worker takes them in order")
	assert.EqualError(t, r.node(false).SubscribeWith(queue, messaging.Options{Workers: -1}),
		`messaging: queue "parcel-queue": the options hold a negative number or duration`)
}
