package messaging_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/proxy"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

func TestCopiesOfAMessageHaveOneEffect(t *testing.T) {
	eachTopology(t, func(t *testing.T, r *rig) {
		consumer := r.consumer(record)
		var ids []string
		for _, id := range numbered(100) {
			ids = append(ids, id, id, id)
		}
		r.send(ids...)
		consumer.await(300, "acks_total", "")
		assert.Equal(t, 100, r.Int(db, effects))
		assert.Equal(t, 200, consumer.count("consumed_total", "duplicate"))
		assert.Equal(t, 100, r.Int(db, "SELECT count(*) FROM messaging_inbox WHERE status = 'processed' AND attempts = 1 AND duplicates = 2"))
	})
}

func TestLostAckHasOneEffect(t *testing.T) {
	r := newRig(t)
	link := testkit.Proxy(t, r.AMQPURL())
	r.config.URL = link.URL
	consumer := r.consumer(record)
	require.NoError(t, link.Swallow(proxy.ToServer))
	r.send("a")
	r.AwaitInt(1, db, effects)
	require.NoError(t, link.Cut())

	consumer.await(1, "consumed_total", "duplicate")
	consumer.stop()
	assert.Equal(t, 1, r.Int(db, effects))
	assert.Equal(t, 1, consumer.count("redeliveries_total", ""))
	assert.Zero(t, r.Depth(queue))
}

func TestOneIDInTwoReplicasAtOnceHasOneEffect(t *testing.T) {
	r := newRig(t)
	r.config.Prefetch = 1
	release := make(chan struct{})
	held := func(ctx context.Context, tx messaging.Tx, m message) error { <-release; return record(ctx, tx, m) }
	r.consumer(held)
	r.consumer(held)
	r.send("a", "a")
	r.AwaitInt(1, db, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'")
	close(release)
	r.AwaitInt(1, db, "SELECT sum(duplicates) FROM messaging_inbox")
	assert.Equal(t, 1, r.Int(db, effects))
}

func TestOneAggregateIsHandledInOrderWhileOthersGoOn(t *testing.T) {
	r := newRig(t)
	release := make(chan struct{})
	r.consumer(func(ctx context.Context, tx messaging.Tx, m message) error {
		if m.Event.Parcel == "held" && m.Event.Step == 0 {
			<-release
		}
		return record(ctx, tx, m)
	})
	var messages []amqp.Publishing
	for step := range 100 {
		for _, parcel := range []string{"held", "a", "b", "c"} {
			messages = append(messages, testkit.Message(fmt.Sprint(parcel, step), scanned{parcel, step}))
		}
	}
	r.Publish(exchange, "parcel.scanned", messages...)
	r.AwaitInt(300, db, effects)
	assert.Zero(t, r.Int(db, effects+" WHERE parcel = 'held'"))
	close(release)
	r.AwaitInt(400, db, effects)
	assert.Zero(t, r.Int(db, "SELECT count(*) FROM (SELECT step, rank() OVER (PARTITION BY parcel ORDER BY seq) FROM effects) e WHERE step <> rank - 1"))
}

func TestAckOfLaterMessagesDoesNotCoverAnUnfinishedOne(t *testing.T) {
	r := newRig(t)
	consumer := r.consumer(func(ctx context.Context, tx messaging.Tx, m message) error {
		if m.ID == "m0" {
			<-ctx.Done()
		}
		return record(ctx, tx, m)
	})
	r.send(numbered(50)...)
	consumer.await(49, "acks_total", "")
	consumer.stop()
	assert.Equal(t, "m0", r.Take(1, queue)[0].MessageId)
	assert.Equal(t, 49, r.Int(db, "SELECT count(*) FROM messaging_inbox"), "a shutdown is not a failure")
}

func TestFailingMessageGetsExactlyItsAttemptsInItsQueueOnly(t *testing.T) {
	eachTopology(t, func(t *testing.T, r *rig) {
		var attempts atomic.Value
		attempts.Store("")
		r.consumer(func(ctx context.Context, tx messaging.Tx, m message) error {
			attempts.Store(fmt.Sprint(attempts.Load(), m.Attempt))
			return errors.Join(record(ctx, tx, m), errors.New("out of boxes"))
		})
		r.producer().emit(1)

		dead := r.Take(1, "dlq")[0]
		assert.Equal(t, "123", attempts.Load())
		assert.Equal(t, r.Take(1, other)[0].MessageId, dead.MessageId)
		assert.Equal(t, "parcel.scanned", dead.Type)
		assert.Subset(t, dead.Headers, amqp.Table{
			"x-failed-queue": queue, "x-failed-reason": "failed", "x-failed-error": "out of boxes", "x-failed-attempts": int64(3),
		})
		assert.Zero(t, r.Int(db, effects))
		assert.Equal(t, 3, r.Int(db, "SELECT attempts FROM messaging_inbox WHERE status = 'dead_lettered' AND last_error = 'out of boxes'"))
	})
}

func TestRetryIsNotMistakenForADuplicate(t *testing.T) {
	r := newRig(t)
	r.config.RetryDelays = []time.Duration{0}
	r.consumer(recordOnRetry)
	// With no type, the routing key stands in for it, and a retry changes the routing key.
	r.Publish(exchange, "parcel.scanned", amqp.Publishing{MessageId: "a", Body: []byte(`{"parcel":"a","unknown":true}`)})
	r.AwaitInt(1, db, effects+" WHERE attempt = 2")
	assert.Equal(t, 2, r.Int(db, "SELECT attempts FROM messaging_inbox WHERE status = 'processed' AND duplicates = 0"))
}

func TestAnyHandlerFailureIsDeadLetteredOnceWithSmallHeaders(t *testing.T) {
	r := newRig(t)
	r.config.HandlerTimeout = time.Second
	r.config.RetryDelays = []time.Duration{0}
	r.consumer(func(ctx context.Context, tx messaging.Tx, m message) (err error) {
		switch m.ID {
		case "huge":
			return errors.New(strings.Repeat("é", 1<<19))
		case "nul":
			return errors.New("a\x00b\xff")
		case "panic":
			panic("boom")
		case "timeout":
			_, err = tx.Exec(ctx, "SELECT pg_sleep(1.5)")
		case "permanent":
			return fmt.Errorf("wrapped: %w", messaging.Permanent(errors.New("never")))
		case "bad data":
			_, err = tx.Exec(ctx, "SELECT 1/0")
		default:
			err = record(ctx, tx, m)
		}
		return err
	})
	r.send("huge", "nul", "panic", "timeout", "permanent", "bad data", "good")

	want := map[string]struct {
		text     string
		attempts int64
	}{"huge": {"éé…", 2}, "nul": {"a\uFFFDb", 2}, "panic": {"panic: boom", 2}, "timeout": {"timed out", 2}, "permanent": {"never", 1}, "bad data": {"division", 1}}
	for _, dead := range r.Take(len(want), "dlq") {
		assert.Contains(t, dead.Headers["x-failed-error"], want[dead.MessageId].text)
		assert.LessOrEqual(t, len(dead.Headers["x-failed-error"].(string)), 1024)
		assert.Equal(t, want[dead.MessageId].attempts, dead.Headers["x-failed-attempts"], dead.MessageId)
		delete(want, dead.MessageId)
	}
	assert.Empty(t, want)
	r.AwaitInt(1, db, effects)
}

func TestUnreadableMessagesAreDeadLetteredAtOnceByteForByte(t *testing.T) {
	r := newRig(t)
	r.consumer(record)
	good := []byte(`{"parcel":"a"}`)
	messages := []amqp.Publishing{
		{MessageId: "bad json", Body: []byte("{\x00\xff")},
		{MessageId: "bad utf-8", Body: []byte("{\"parcel\":\"\xff\"}")},
		{MessageId: "no aggregate", Body: []byte("null")},
		{MessageId: "nul aggregate", Body: []byte(`{"parcel":"\u0000"}`)},
		{MessageId: "", Body: good},
		{MessageId: "a\x00b", Body: good},
		{MessageId: strings.Repeat("x", 129), Body: good},
		{MessageId: "unknown type", Type: "parcel.\x00eaten", Body: good},
		{MessageId: "later schema", Headers: amqp.Table{"schema_version": 2, "padding": strings.Repeat("x", 100_000)}, Body: good},
	}
	r.Publish(exchange, "parcel.scanned", messages...)
	r.send(strings.Repeat("é", 127))

	bodies := map[string][]byte{}
	for _, dead := range r.Take(len(messages), "dlq") {
		bodies[dead.MessageId] = dead.Body
		assert.Subset(t, dead.Headers, amqp.Table{"x-failed-reason": "unreadable", "x-failed-attempts": int64(1), "x-failed-queue": queue})
		assert.NotContains(t, dead.Headers, "padding")
	}
	for _, sent := range messages {
		assert.Equal(t, sent.Body, bodies[sent.MessageId], sent.MessageId)
	}
	r.AwaitInt(1, db, effects)
}

func TestBadMessageDoesNotSpendItsNeighboursAttempts(t *testing.T) {
	r := newRig(t)
	r.consumer(record).stop()
	r.Exec(db, "ALTER TABLE effects ADD CHECK (parcel NOT IN ('m150', 'm300'))")
	r.send(numbered(500)...)
	r.sharingConsumer(func(ctx context.Context, tx messaging.Tx, m message) error { return record(ctx, tx.Deferred(), m) })

	r.AwaitDepth(2, "dlq")
	r.AwaitInt(498, db, effects+" WHERE attempt = 1")
	assert.Equal(t, 498, r.Int(db, "SELECT count(*) FROM messaging_inbox WHERE attempts = 1 AND last_error = ''"))
	assert.Less(t, r.Int(db, "SELECT count(DISTINCT xmin::text) FROM effects"), 498, "no messages shared a transaction")
}

func TestDeadlocksAndSerializationFailuresRetryTheTransaction(t *testing.T) {
	r := newRig(t)
	r.config.Prefetch = 1
	var bothHoldOne sync.WaitGroup
	bothHoldOne.Add(2)
	var runs, conflicts atomic.Int32
	crossing := func(ctx context.Context, tx messaging.Tx, m message) error {
		if m.ID == "conflict" && conflicts.Add(1) <= 3 {
			_, err := tx.Exec(ctx, "DO $$ BEGIN RAISE serialization_failure; END $$")
			return err
		}
		first := len(m.ID) % 2
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", first); err != nil {
			return err
		}
		if runs.Add(1) <= 2 {
			bothHoldOne.Done()
			bothHoldOne.Wait()
		}
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", 1-first); err != nil {
			return err
		}
		return record(ctx, tx, m)
	}
	a, b := r.consumer(crossing), r.consumer(crossing)
	r.send("a", "bb", "conflict")
	r.AwaitInt(3, db, effects+" WHERE attempt = 1")
	assert.GreaterOrEqual(t, a.count("transaction_retries_total", "")+b.count("transaction_retries_total", ""), 4)
}

func TestRestartsSpendNoAttempts(t *testing.T) {
	eachTopology(t, func(t *testing.T, r *rig) {
		r.config.Prefetch = 200
		r.consumer(record).stop()
		r.send(numbered(200)...)
		// More restarts than a quorum queue's default delivery limit, each with the whole backlog prefetched.
		pool := r.newPool()
		for range 22 {
			started := make(chan struct{}, 200)
			consumer := r.nodeOn(pool, false)
			consumer.Subscribe(queue, messaging.On(func(ctx context.Context, tx messaging.Tx, m message) error {
				started <- struct{}{}
				time.Sleep(100 * time.Millisecond)
				return record(ctx, tx, m)
			}))
			consumer.start()
			<-started
			consumer.stop()
		}
		last := r.consumer(record)
		r.AwaitInt(200, db, effects+" WHERE attempt = 1")
		assert.Positive(t, last.count("redeliveries_total", ""))
		assert.Equal(t, 200, r.Int(db, "SELECT sum(attempts) FROM messaging_inbox"))
		assert.Zero(t, r.Depth("dlq"))
	})
}

func TestDatabaseOutageSpendsNoAttemptsAndDoesNotSpin(t *testing.T) {
	r := newRig(t)
	link := testkit.Proxy(t, r.databaseURL)
	r.databaseURL = link.URL
	var cut sync.Once
	consumer := r.consumer(func(ctx context.Context, tx messaging.Tx, m message) error {
		cut.Do(link.Down)
		return record(ctx, tx, m)
	})
	r.send(numbered(20)...)
	const outage = 2 * time.Second // forty times the retry delays
	began := time.Now()
	time.Sleep(outage)
	tries := consumer.count("failed_transactions_total", "")
	assert.Positive(t, tries)
	assert.Less(t, float64(tries), 40*time.Since(began).Seconds(), "four workers wait 50 ms or more between tries")
	require.NoError(t, link.Cut())

	r.AwaitInt(20, db, effects+" WHERE attempt = 1")
	assert.Zero(t, consumer.count("consumed_total", "failure"))
}

func recordOnRetry(ctx context.Context, tx messaging.Tx, m message) error {
	if m.Attempt == 1 {
		return errors.New("not yet")
	}
	return record(ctx, tx, m)
}

func TestFailureIsNotAckedUntilItsRetryQueueExists(t *testing.T) {
	r := newRig(t)
	consumer := r.consumer(recordOnRetry)
	r.send("a")
	consumer.await(2, "acks_total", "")
	r.change(func(ch *amqp.Channel) error {
		_, err := ch.QueueDelete(queue+".retry.0s", false, false, false)
		return err
	})
	r.send("b")
	r.AwaitInt(2, db, effects)
}

func TestEventFromAHandlerCarriesItsCause(t *testing.T) {
	r := newRig(t)
	n := r.node(true)
	n.Subscribe(queue, messaging.On(func(ctx context.Context, tx messaging.Tx, m message) error {
		if m.Event.Step > 0 {
			return nil
		}
		return messaging.Enqueue(ctx, tx, scanned{m.Event.Parcel, 1})
	}))
	ctx := messaging.WithCorrelationID(t.Context(), "request-1")
	require.NoError(t, n.start().InTx(ctx, func(tx messaging.Tx) error { return messaging.Enqueue(ctx, tx, scanned{"a", 0}) }))
	chain := r.Take(2, other)
	assert.Equal(t, "request-1", chain[1].CorrelationId)
	assert.Equal(t, chain[0].MessageId, chain[1].Headers["causation_id"])
	assert.Equal(t, chain[0].Headers["traceparent"].(string)[:35], chain[1].Headers["traceparent"].(string)[:35], "trace id")
}

func TestFailureWhoseRetryTheBrokerRefusesStaysInItsQueue(t *testing.T) {
	r := newRig(t)
	consumer := r.consumer(recordOnRetry)
	r.send("a")
	r.AwaitInt(1, db, effects)
	r.change(func(ch *amqp.Channel) error {
		_, err := ch.QueueDelete(queue+".retry.0s", false, false, false)
		if err == nil {
			_, err = ch.QueueDeclare(queue+".retry.0s", true, false, false, false, amqp.Table{"x-max-length": 0, "x-overflow": "reject-publish"})
		}
		return err
	})
	r.send("b")
	r.AwaitInt(1, db, "SELECT count(*) FROM messaging_inbox WHERE status = 'retrying'")
	consumer.stop()
	r.AwaitDepth(1, queue)
}
