package messaging_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/messaging"
)

const insertStep = "INSERT INTO effects (step) VALUES ($1)"

func assertFinished(t *testing.T, tx messaging.Tx) {
	ctx := context.Background()
	_, exec := tx.Exec(ctx, insertStep, 1)
	_, queued := tx.Deferred().Exec(ctx, insertStep, 1)
	_, guarded := tx.Guarded().Exec(ctx, insertStep, 1)
	_, query := tx.Query(ctx, "SELECT 1")
	_, copied := tx.CopyFrom(ctx, pgx.Identifier{"effects"}, []string{"step"}, pgx.CopyFromRows([][]any{{1}}))
	_, savepoint := messaging.PgxTx(tx).Begin(ctx)
	for i, err := range []error{
		exec, queued, guarded, query, copied, savepoint,
		tx.QueryRow(ctx, "SELECT 1").Scan(new(int)), tx.SendBatch(ctx, &pgx.Batch{}).Close(), messaging.Enqueue(ctx, tx, scanned{Parcel: "late"}),
	} {
		assert.ErrorIs(t, err, pgx.ErrTxClosed, "use %d", i)
	}
}

func TestFinishedTxReturnsAnError(t *testing.T) {
	r := newRig(t)
	n := r.node(true)
	hookRan := false
	for _, outcome := range []error{nil, errors.New("no")} {
		var kept messaging.Tx
		require.Equal(t, outcome, n.InTx(t.Context(), func(tx messaging.Tx) error {
			kept = tx
			tx.AfterCommit(func() {
				hookRan = true
				assertFinished(t, tx)
			})
			return outcome
		}))
		assertFinished(t, kept)
	}
	assert.True(t, hookRan)

	// A handler's Tx is finished too while the transaction goes on with other messages.
	r.consumer(record).stop()
	r.send(numbered(50)...)
	var previous messaging.Tx
	n.SubscribeWith(queue, messaging.Options{Workers: 1}, messaging.On(func(ctx context.Context, tx messaging.Tx, m message) error {
		if previous != nil {
			assertFinished(t, previous)
		}
		previous = tx
		return record(ctx, tx, m)
	}))
	n.start()
	r.AwaitInt(50, db, effects)
	assert.Zero(t, r.Int(db, "SELECT count(*) FROM messaging_outbox"))
}

func TestFailingAfterCommitChangesNothing(t *testing.T) {
	r := newRig(t)
	reached := make(chan struct{}, 2)
	withHooks := func(tx messaging.Tx) {
		tx.AfterCommit(func() { panic("boom") })
		tx.AfterCommit(runtime.Goexit)
		tx.AfterCommit(func() { reached <- struct{}{} })
	}
	consumer := r.consumer(func(ctx context.Context, tx messaging.Tx, m message) error {
		withHooks(tx)
		return record(ctx, tx, m)
	})
	require.NoError(t, r.producer().InTx(t.Context(), func(tx messaging.Tx) error {
		withHooks(tx)
		return messaging.Enqueue(t.Context(), tx, scanned{Parcel: "a"})
	}))
	consumer.await(1, "acks_total", "")
	assert.Len(t, reached, 2)
	assert.Equal(t, 1, r.Int(db, effects+" WHERE attempt = 1"))
}

func TestDeferredExecIsNeverTakenForNoRows(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.node(false).InTx(t.Context(), func(tx messaging.Tx) error {
		for _, view := range []messaging.Tx{tx.Deferred(), tx.Guarded()} {
			count := func(sql string) int64 {
				tag, err := view.Exec(t.Context(), sql)
				require.NoError(t, err)
				return tag.RowsAffected()
			}
			assert.Equal(t, int64(-1), count("INSERT INTO effects (step) VALUES (1), (2)"))
			assert.Equal(t, int64(2), count("-- name: Clear :execrows\nDELETE FROM effects"))
			assert.Equal(t, int64(0), count("-- name: Clear :execresult\nDELETE FROM effects"))
		}
		return nil
	}))
}

// The first statement travels with the BEGIN where it can.
func TestFirstStatementActsAsAnyOther(t *testing.T) {
	r := newRig(t)
	bus, ctx := r.node(true), t.Context()
	for name, first := range map[string]func(tx messaging.Tx) error{
		"exec": func(tx messaging.Tx) error { return execOne(ctx, tx, insertStep, 1) },
		"row":  func(tx messaging.Tx) error { return tx.QueryRow(ctx, insertStep+" RETURNING step", 1).Scan(new(int)) },
		"in a mode": func(tx messaging.Tx) error {
			return execOne(ctx, tx, insertStep, pgx.QueryExecModeSimpleProtocol, 1)
		},
		"several": func(tx messaging.Tx) error { return execOne(ctx, tx, "SELECT; INSERT INTO effects (step) VALUES (1)") },
		"after an event": func(tx messaging.Tx) error {
			return errors.Join(messaging.Enqueue(ctx, tx, scanned{Parcel: "p"}), execOne(ctx, tx, insertStep, 1))
		},
		"in a new table": func(tx messaging.Tx) error {
			_, err := tx.Deferred().Exec(ctx, "CREATE TABLE fresh (n int)")
			return errors.Join(err, execOne(ctx, tx, "INSERT INTO fresh VALUES ($1)", 1))
		},
	} {
		assert.Equal(t, assert.AnError, bus.InTx(ctx, func(tx messaging.Tx) error { return cmp.Or(first(tx), assert.AnError) }), name)
	}

	for cause, first := range map[string][]any{
		"does not exist": {"INSERT INTO nowhere VALUES ($1)", 1}, "division by zero": {"SELECT 1 / $1::int", 0},
	} {
		err := bus.InTx(ctx, func(tx messaging.Tx) error {
			assert.ErrorContains(t, execOne(ctx, tx, first[0].(string), first[1]), cause)
			assert.Error(t, execOne(ctx, tx, insertStep, 1))
			return nil
		})
		assert.Error(t, err, cause)
	}
	err := bus.InTx(ctx, func(tx messaging.Tx) error { return execOne(ctx, tx, insertStep, struct{}{}) })
	require.ErrorContains(t, err, "encode")
	assert.False(t, postgres.Unavailable(err))
	require.ErrorIs(t, bus.InTx(ctx, func(tx messaging.Tx) error { return tx.QueryRow(ctx, "SELECT WHERE $1", false).Scan() }), pgx.ErrNoRows)
	assert.Equal(t, []int{0, 0}, []int{r.Int(db, effects), r.Int(db, "SELECT count(*) FROM messaging_outbox")})
}

// execOne fails unless the statement writes one row.
func execOne(ctx context.Context, tx messaging.Tx, sql string, args ...any) error {
	tag, err := tx.Exec(ctx, sql, args...)
	if err == nil && tag.RowsAffected() != 1 {
		return fmt.Errorf("it answered %q", tag)
	}
	return err
}

func TestPgxTxMakesSavepointsAndCannotBeEnded(t *testing.T) {
	r := newRig(t)
	r.consumer(func(ctx context.Context, borrowed messaging.Tx, _ message) error {
		tx := messaging.PgxTx(borrowed)
		insert := func(tx pgx.Tx, step int) error {
			_, err := tx.Exec(ctx, insertStep, step)
			return err
		}
		assert.NoError(t, insert(tx, 1))
		assert.Error(t, tx.Commit(ctx))
		assert.Error(t, tx.Rollback(ctx))
		assert.Error(t, pgx.BeginFunc(ctx, tx, func(undone pgx.Tx) error {
			return errors.Join(insert(undone, 10), run("SELECT 1/0")(ctx, borrowed))
		}))
		assert.NoError(t, pgx.BeginFunc(ctx, tx, func(kept pgx.Tx) error {
			inner, err := kept.Begin(ctx)
			assert.NoError(t, errors.Join(err, insert(inner, 1000), inner.Rollback(ctx)))
			assert.ErrorIs(t, insert(inner, 1000), pgx.ErrTxClosed)
			return insert(kept, 100)
		}))
		objects := tx.LargeObjects()
		_, err := objects.Create(ctx, 0)
		return err
	})
	r.send("a")
	r.AwaitInt(101, db, "SELECT sum(step) FROM effects")
	assert.Equal(t, 1, r.Int(db, "SELECT count(*) FROM pg_largeobject_metadata"))
}
