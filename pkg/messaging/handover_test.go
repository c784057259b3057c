package messaging_test

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

const (
	handedOver = "SELECT count(*) FROM messaging_outbox WHERE next_attempt_at > created_at"
	// reserveElsewhere is the commit of another replica, which has yet to publish the event.
	reserveElsewhere = `INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body, next_attempt_at)
		VALUES (gen_random_uuid(), 'parcel', 'parcel.scanned', $1, 'c', convert_to(format('{"parcel":"%s","step":1}', $1::text), 'UTF8'), now() + $2)`
)

func (n *node) scan(parcel string, step int) {
	assert.NoError(n.t, n.InTx(n.t.Context(), func(tx messaging.Tx) error {
		return messaging.Enqueue(n.t.Context(), tx, scanned{Parcel: parcel, Step: step})
	}))
}

// awaitHandover returns once the producer has handed an event over, and leaves the queue and the outbox empty.
func (r *rig) awaitHandover(producer *node) {
	sent := 0
	testkit.Await(r.T, "a handover", 1, func() int {
		producer.scan(rand.Text(), 0)
		sent++
		r.AwaitInt(sent, db, published)
		return r.Int(db, handedOver)
	})
	r.Take(sent, queue)
	r.Exec(db, "DELETE FROM messaging_outbox")
}

func (r *rig) takeScans(n int) (scans []string) {
	for _, delivery := range r.Take(n, queue) {
		scans = append(scans, string(delivery.Body))
	}
	return scans
}

func scanOf(parcel string, step int) string {
	return fmt.Sprintf(`{"parcel":%q,"step":%d}`, parcel, step)
}

func TestHandedOverEventIsTheSameAsOneFromTheTable(t *testing.T) {
	eachTopology(t, func(t *testing.T, r *rig) {
		producer := r.producer()
		r.awaitHandover(producer)
		ctx := messaging.WithHeader(messaging.WithCorrelationID(t.Context(), "request"), "tenant", "acme")
		require.NoError(t, producer.InTx(ctx, func(tx messaging.Tx) error { return messaging.Enqueue(ctx, tx, scanned{Parcel: "p"}) }))
		producer.stop()
		require.Equal(t, 1, r.Int(db, handedOver+" AND published_seq IS NOT NULL"), "a relay that stops marks what it has sent")

		r.Exec(db, "UPDATE messaging_outbox SET published_seq = NULL, next_attempt_at = now()")
		r.producer()
		copies := r.Take(2, queue)
		copies[1].DeliveryTag = copies[0].DeliveryTag
		assert.Equal(t, copies[0], copies[1])
	})
}

func TestOnlyAnEventThatCommitsIsHandedOver(t *testing.T) {
	r := newRig(t)
	r.Exec(db, "CREATE TABLE late (n int UNIQUE INITIALLY DEFERRED)")
	producer, ctx := r.producer(), t.Context()
	r.awaitHandover(producer)
	require.Error(t, producer.InTx(ctx, func(tx messaging.Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO late VALUES (1), (1)")
		return cmp.Or(err, messaging.Enqueue(ctx, tx, scanned{Parcel: "refused at the commit"}))
	}))
	require.NoError(t, producer.InTx(ctx, func(tx messaging.Tx) error {
		savepoint, err := messaging.PgxTx(tx).Begin(ctx)
		require.NoError(t, err)
		return cmp.Or(messaging.Enqueue(ctx, tx, scanned{Parcel: "rolled back to a savepoint"}), savepoint.Rollback(ctx))
	}))
	producer.scan("kept", 0)
	r.AwaitInt(1, db, published)
	assert.Equal(t, []string{scanOf("kept", 0)}, r.takeScans(1))
}

func TestRoleThatMayOnlyAddRowsCanEnqueue(t *testing.T) {
	r := newRig(t)
	r.Exec(db, "GRANT INSERT ON messaging_outbox TO pg_database_owner")
	producer, ctx := r.producer(), t.Context()
	r.awaitHandover(producer)
	require.NoError(t, producer.InTx(ctx, func(tx messaging.Tx) error {
		_, err := tx.Exec(ctx, "SET LOCAL ROLE pg_database_owner")
		return cmp.Or(err, messaging.Enqueue(ctx, tx, scanned{Parcel: "tenant"}))
	}))
	assert.Equal(t, []string{scanOf("tenant", 0)}, r.takeScans(1))
}

func TestReservedRowHoldsBackOnlyItsOwnAggregate(t *testing.T) {
	r := newRig(t)
	producer := r.producer()
	r.awaitHandover(producer)
	r.Exec(db, reserveElsewhere, "stranded", time.Hour)
	producer.scan("stranded", 2)
	producer.scan("other", 1)
	assert.Equal(t, []string{scanOf("other", 1)}, r.takeScans(1))

	r.Exec(db, "UPDATE messaging_outbox SET next_attempt_at = now()") // the reservation ends
	assert.Equal(t, []string{scanOf("stranded", 1), scanOf("stranded", 2)}, r.takeScans(2))
}

func TestMixedTransactionsKeepTheOrderWritten(t *testing.T) {
	r := newRig(t)
	producer, ctx := r.producer(), t.Context()
	r.awaitHandover(producer)
	var written []string
	next := func() scanned {
		scan := scanned{Parcel: fmt.Sprint("p", len(written))}
		written = append(written, scanOf(scan.Parcel, 0))
		return scan
	}
	for range 10 {
		own, err := r.DB(db).Begin(ctx)
		require.NoError(t, err)
		require.NoError(t, cmp.Or(producer.EnqueueTx(ctx, own, next()), own.Commit(ctx)))
		producer.scan(next().Parcel, 0)
		r.AwaitInt(len(written), db, published)

		require.NoError(t, producer.InTx(ctx, func(tx messaging.Tx) error {
			first := messaging.Enqueue(ctx, tx, next())
			_, err := tx.Exec(ctx, "SELECT 1") // which sends that row ahead of the commit
			return cmp.Or(first, err, messaging.Enqueue(ctx, tx, next()))
		}))
		r.AwaitInt(len(written), db, published)
		for range 8 {
			producer.scan(next().Parcel, 0)
		}
	}
	assert.Equal(t, written, r.takeScans(len(written)))
}

func TestTwoReplicasThatHandOverSendEachEventOnce(t *testing.T) {
	r := newRig(t)
	replicas := []*node{r.producer(), r.producer()}
	for _, replica := range replicas {
		r.awaitHandover(replica)
	}
	const parcels, steps = 20, 5
	var writers sync.WaitGroup
	for _, name := range []string{"a", "b"} {
		writers.Go(func() {
			for i := range parcels / 2 * steps {
				replicas[i%2].scan(fmt.Sprint(name, i/steps), i%steps)
			}
		})
	}
	writers.Wait()
	r.AwaitInt(parcels*steps, db, published)
	assert.Positive(t, r.Int(db, handedOver))
	// Only a confirm that outlasts its reservation can lead to a copy.
	outlasted := r.Int(db, handedOver+" AND published_at > next_attempt_at")
	assert.InDelta(t, parcels*steps, r.Depth(queue), float64(outlasted))
}
