package messaging_test

import (
	"cmp"
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/messaging"
)

// whoAmI is everything about a session that a handler can leave behind.
const whoAmI = `INSERT INTO public.effects (message_id, parcel) SELECT $1, concat_ws(' ', current_user = session_user,
	nullif(current_setting('app.tenant', true), ''), current_setting('search_path'), to_regclass('pg_temp.scratch'),
	(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()))`

func TestNothingThatAHandlerDoesReachesAnotherMessage(t *testing.T) {
	t.Parallel()
	for name, do := range map[string]misdeed{
		"a local role":          run("SET LOCAL ROLE pg_database_owner"),
		"a local setting":       run("SELECT set_config('app.tenant', 'acme', true)"),
		"a deferred setting":    deferred(run("SELECT set_config('app.tenant', 'acme', true)")),
		"a session's state":     run("SET ROLE pg_database_owner; SET app.tenant = 'acme'; SET search_path = nowhere"),
		"a table and two locks": run("CREATE TEMP TABLE scratch (); SELECT pg_advisory_lock_shared(1), pg_advisory_xact_lock_shared(2)"),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.consumer(record).stop()
			r.send(numbered(90)...)
			r.consumer(func(ctx context.Context, tx messaging.Tx, m message) error {
				return errors.Join(run(whoAmI, m.ID)(ctx, tx.Deferred()), do(ctx, tx))
			})
			r.AwaitInt(90, db, effects)
			assert.Equal(t, `t "$user", public 0`, r.Text(db, "SELECT string_agg(DISTINCT parcel, ' | ') FROM effects"))
			assert.Equal(t, 90, r.Int(db, "SELECT count(DISTINCT xmin::text) FROM effects"))
		})
	}
}

func TestHandlerGetsTheSessionThatItsPoolSetUp(t *testing.T) {
	r := newRig(t)
	config, err := pgxpool.ParseConfig(r.databaseURL)
	require.NoError(t, err)
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SET app.tenant = 'house'")
		return err
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	bus, err := messaging.New(pool, r.config)
	require.NoError(t, err)
	bus.Subscribe(queue, messaging.On(func(ctx context.Context, tx messaging.Tx, m message) error {
		err := errors.Join(run(whoAmI, m.ID)(ctx, tx), run("SET app.tenant = 'acme'; SELECT pg_advisory_lock_shared(1)")(ctx, tx))
		if m.Attempt == 1 {
			return errors.New("a rollback keeps the lock too")
		}
		return err
	}))
	(&node{Bus: bus, t: t}).start()
	r.send(numbered(20)...)
	r.AwaitInt(20, db, effects)
	assert.Equal(t, `t house "$user", public 0`, r.Text(db, "SELECT string_agg(DISTINCT parcel, ' | ') FROM effects"))
}

func TestHandlerThatWaitsForItsOwnLockSpendsItsAttempts(t *testing.T) {
	t.Parallel()
	for name, lockAgain := range map[string]string{
		"until its timeout":  "SELECT pg_advisory_xact_lock(1)",
		"until lock_timeout": "SET LOCAL lock_timeout = 50; SELECT FROM guarded FOR UPDATE",
		"not at all":         "SELECT FROM guarded FOR UPDATE NOWAIT",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Exec(db, "CREATE TABLE guarded AS SELECT 1 AS n")
			r.config.HandlerTimeout, r.config.RetryDelays, r.config.NoRetries = time.Second, nil, true
			pool := r.DB(db)
			r.consumer(func(ctx context.Context, tx messaging.Tx, _ message) error {
				return pgx.BeginFunc(context.Background(), pool, func(other pgx.Tx) error {
					_, err := other.Exec(ctx, "SELECT pg_advisory_xact_lock(1); UPDATE guarded SET n = 2")
					return cmp.Or(err, run(lockAgain)(ctx, tx))
				})
			})
			r.send("a")
			r.AwaitDepth(1, "dlq")
		})
	}
}

type annotated struct {
	scanned
	Note  string
	Extra map[string]any
}

func TestEventArrivesAsItWasOrIsRefused(t *testing.T) {
	r := newRig(t)
	arrived, n, ctx := make(chan annotated, 1), r.node(true), t.Context()
	n.Subscribe(queue, messaging.On(func(_ context.Context, _ messaging.Tx, m messaging.Message[annotated]) error {
		arrived <- m.Event
		return nil
	}))
	n.start()
	enqueue := func(event annotated) error {
		event.Parcel = "p"
		return n.InTx(ctx, func(tx messaging.Tx) error { return messaging.Enqueue(ctx, tx, event) })
	}
	require.ErrorContains(t, enqueue(annotated{Note: "caf\xe9"}), "the field Note holds bytes that are not UTF-8")
	require.ErrorContains(t, enqueue(annotated{Extra: map[string]any{"\xff": 1}}), "not UTF-8")

	sent := annotated{scanned{Parcel: "p"}, "\ufffd is text", map[string]any{"id": int64(1<<53 + 1), "in": []any{uint64(1<<64 - 1), 1.5, 7.0}}}
	require.NoError(t, enqueue(sent))
	assert.Equal(t, sent, <-arrived)
}
