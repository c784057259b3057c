package messaging_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/messaging"
)

func (n *node) scan(parcel string, step int) {
	assert.NoError(n.t, n.InTx(n.t.Context(), func(tx messaging.Tx) error {
		return messaging.Enqueue(n.t.Context(), tx, scanned{Parcel: parcel, Step: step})
	}))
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

func TestOnlyAnEventThatCommitsIsPublished(t *testing.T) {
	r := newRig(t)
	r.Exec(db, "CREATE TABLE late (n int UNIQUE INITIALLY DEFERRED)")
	producer, ctx := r.producer(), t.Context()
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
	require.NoError(t, producer.InTx(ctx, func(tx messaging.Tx) error {
		_, err := tx.Exec(ctx, "SET LOCAL ROLE pg_database_owner")
		return cmp.Or(err, messaging.Enqueue(ctx, tx, scanned{Parcel: "tenant"}))
	}))
	assert.Equal(t, []string{scanOf("tenant", 0)}, r.takeScans(1))
}

func TestMixedTransactionsKeepTheOrderWritten(t *testing.T) {
	r := newRig(t)
	producer, ctx := r.producer(), t.Context()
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
