package messaging_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

const (
	crowd  = 300
	badOne = "m150"
)

type misdeed func(ctx context.Context, tx messaging.Tx) error

func run(sql string, args ...any) misdeed {
	return func(ctx context.Context, tx messaging.Tx) error {
		_, err := tx.Exec(ctx, sql, args...)
		return err
	}
}

func deferred(do misdeed) misdeed {
	return func(ctx context.Context, tx messaging.Tx) error { return do(ctx, tx.Deferred()) }
}

func raise(code string) misdeed {
	return run(fmt.Sprintf("DO $$ BEGIN RAISE SQLSTATE '%s'; END $$", code))
}

func ignoringErrors(do misdeed) misdeed {
	return func(ctx context.Context, tx messaging.Tx) error {
		_ = do(ctx, tx)
		return nil
	}
}

type panickingValue struct{}

func (panickingValue) Value() (driver.Value, error) { panic("cannot be a value") }

// misdeeds are by name, each with a part of the error that its dead letter must have.
func misdeeds(t *testing.T) map[string]struct {
	do    misdeed
	cause string
} {
	const sleep = "SELECT pg_sleep(600)"
	return map[string]struct {
		do    misdeed
		cause string
	}{
		"its own deadline": {func(ctx context.Context, tx messaging.Tx) error {
			ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
			defer cancel()
			return run(sleep)(ctx, tx)
		}, "deadline exceeded"},
		"its own statement_timeout":  {run("SET LOCAL statement_timeout = 20; " + sleep), "57014"},
		"a slow query":               {run(sleep), "timed out after 2s"},
		"a slow deferred statement":  {deferred(run(sleep)), "timed out after 2s"},
		"an argument out of range":   {deferred(run("SELECT $1::integer", 3_000_000_000)), "3000000000"},
		"an argument that panics":    {deferred(run("SELECT $1::text", panickingValue{})), "cannot be a value"},
		"a connection failure":       {raise("08006"), "08006"},
		"a full disk":                {deferred(raise("53100")), "53100"},
		"a shutdown":                 {raise("57P01"), "57P01"},
		"a read-only server":         {raise("25006"), "25006"},
		"a lock timeout":             {raise("55P03"), "55P03"},
		"endless deadlocks":          {raise("40P01"), "40P01"},
		"killing its backend":        {run("SELECT pg_terminate_backend(pg_backend_pid())"), "terminating connection"},
		"committing":                 {run("SELECT 1; COMMIT"), "must not commit"},
		"rolling back":               {run("ROLLBACK"), "must not run COMMIT or ROLLBACK"},
		"a deferred rollback":        {deferred(run("ROLLBACK")), "must not run COMMIT or ROLLBACK"},
		"ignoring an error":          {ignoringErrors(raise("P0001")), "aborted|ignored"},
		"ending its goroutine":       {func(context.Context, messaging.Tx) error { runtime.Goexit(); return nil }, "Goexit"},
		"a nil pointer as its error": {func(context.Context, messaging.Tx) error { return (*pgconn.PgError)(nil) }, "nil pointer"},
		"a nil pointer in its error": {func(context.Context, messaging.Tx) error {
			return fmt.Errorf("call: %w", (*net.OpError)(nil))
		}, "nil pointer"},
		"closing its connection": {func(ctx context.Context, tx messaging.Tx) error {
			return messaging.PgxTx(tx).Conn().Close(ctx)
		}, "conn closed"},
		"leaving rows open": {func(ctx context.Context, tx messaging.Tx) error {
			_, err := tx.Query(ctx, "SELECT generate_series(1, 100000)")
			return err
		}, "left open"},
		"ignoring its context": {func(context.Context, messaging.Tx) error {
			<-t.Context().Done()
			return nil
		}, "ignored its context"},
		"ignoring it in a query": {func(_ context.Context, tx messaging.Tx) error {
			return run(sleep)(context.Background(), tx)
		}, "ignored its context"},
	}
}

// assertOnlyTheBadOneFailed waits for its dead letter, and for each of the others to take effect at its first attempt.
func (r *rig) assertOnlyTheBadOneFailed(attempts int, cause string) {
	dead := r.Take(1, "dlq")[0]
	assert.Equal(r.T, badOne, dead.MessageId)
	assert.Equal(r.T, int64(attempts), dead.Headers["x-failed-attempts"])
	assert.Regexp(r.T, cause, dead.Headers["x-failed-error"])
	r.AwaitInt(crowd-1, db, "SELECT count(DISTINCT message_id) FROM effects WHERE attempt = 1")
	assert.Equal(r.T, crowd-1, r.Int(db, effects))
}

func TestMisbehavingHandlerHarmsOnlyItsOwnMessage(t *testing.T) {
	t.Parallel()
	for name, bad := range misdeeds(t) {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.config.HandlerTimeout, r.config.RetryDelays = 2*time.Second, []time.Duration{0}
			r.consumer(record).stop()
			r.send(numbered(crowd)...)
			consumer := r.sharingConsumer(func(ctx context.Context, tx messaging.Tx, m message) error {
				if err := record(ctx, tx.Deferred(), m); err != nil || m.ID != badOne {
					return err
				}
				return bad.do(ctx, tx)
			})
			r.assertOnlyTheBadOneFailed(2, bad.cause)
			testkit.Await(t, "ready", nil, consumer.Ready)
			r.AwaitInt(0, db, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")
		})
	}
}

const (
	crashingConsumer = "CRASHING_CONSUMER"
	crashCode        = 42
)

// runCrashingConsumer is a process of its own, which TestMain becomes when it is asked to.
func runCrashingConsumer() {
	pool, err := pgxpool.New(context.Background(), os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	config := rigConfig(os.Getenv("AMQP_URL"))
	config.Topology.Quorum = os.Getenv(crashingConsumer) == "true"
	bus, err := messaging.New(pool, config)
	if err != nil {
		log.Fatal(err)
	}
	bus.Subscribe(queue, messaging.On(func(ctx context.Context, tx messaging.Tx, m message) error {
		if m.ID == badOne {
			os.Exit(crashCode)
		}
		return record(ctx, tx, m)
	}))
	bus.Run(context.Background())
}

func TestHandlerThatEndsTheProcessHarmsOnlyItsOwnMessage(t *testing.T) {
	eachTopology(t, func(t *testing.T, r *rig) {
		r.consumer(record).stop()
		r.send(numbered(crowd)...)

		ctx, stop := context.WithCancel(t.Context())
		var restarting sync.WaitGroup
		deaths := 0
		restarting.Go(func() {
			for ctx.Err() == nil {
				cmd := exec.CommandContext(ctx, os.Args[0])
				cmd.Env = []string{
					fmt.Sprint(crashingConsumer, "=", r.config.Topology.Quorum), "DATABASE_URL=" + r.databaseURL, "AMQP_URL=" + r.AMQPURL(),
					testkit.RaceSetting,
				}
				output, _ := cmd.CombinedOutput()
				if ctx.Err() == nil && assert.Equal(t, crashCode, cmd.ProcessState.ExitCode(), string(output)) {
					deaths++
				}
			}
		})
		defer restarting.Wait()
		defer stop()

		attempts := len(r.config.RetryDelays) + 1
		r.assertOnlyTheBadOneFailed(attempts, "the process ended")
		stop()
		restarting.Wait()
		assert.Equal(t, attempts+2, deaths)
	})
}

func TestEachHandlerOfABatchGetsItsWholeTimeout(t *testing.T) {
	r := newRig(t)
	r.consumer(record).stop()
	r.send(numbered(crowd)...)
	var mu sync.Mutex
	deadlines := map[time.Time]bool{}
	r.sharingConsumer(func(ctx context.Context, tx messaging.Tx, m message) error {
		deadline, _ := ctx.Deadline()
		mu.Lock()
		deadlines[deadline] = true
		mu.Unlock()
		return record(ctx, tx, m)
	})
	r.AwaitInt(crowd, db, effects)
	require.Less(t, r.Int(db, "SELECT count(DISTINCT xmin::text) FROM effects"), crowd, "no messages shared a transaction")
	mu.Lock()
	defer mu.Unlock()
	assert.GreaterOrEqual(t, len(deadlines), crowd)
}

func TestLockedTableSpendsNoAttemptsAndIsReported(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"lock_timeout = 200", "statement_timeout = 1000", "lock_timeout = 0"} {
		t.Run(setting, func(t *testing.T) {
			r := newRig(t)
			r.Exec(db, "ALTER ROLE CURRENT_USER SET "+setting)
			r.config.HandlerTimeout, r.config.RetryDelays, r.config.NoRetries = 2*time.Second, nil, true
			consumer := r.consumer(record)
			lock, err := r.DB(db).Begin(t.Context())
			require.NoError(t, err)
			defer func() { _ = lock.Rollback(context.Background()) }()
			_, err = lock.Exec(t.Context(), "LOCK effects")
			require.NoError(t, err)

			r.send(numbered(6)...)
			testkit.Await(t, "a stall", true, func() bool { return errors.Is(consumer.Ready(), messaging.ErrStalled) })
			assert.Equal(t, 1, consumer.count("consumer_stalled", queue))
			assert.Positive(t, consumer.count("failed_transactions_total", ""))

			require.NoError(t, lock.Rollback(t.Context()))
			r.AwaitInt(6, db, effects+" WHERE attempt = 1")
			testkit.Await(t, "ready", nil, consumer.Ready)
			assert.Zero(t, consumer.count("consumer_stalled", queue))
		})
	}
}

func TestLockedRowsDoNotHoldUpOtherMessages(t *testing.T) {
	r := newRig(t)
	r.config.HandlerTimeout, r.config.RetryDelays, r.config.NoRetries = time.Second, nil, true
	lock, err := r.DB(db).Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = lock.Rollback(context.Background()) }()
	_, err = lock.Exec(t.Context(), "SELECT pg_advisory_xact_lock(1)")
	require.NoError(t, err)
	r.consumer(func(ctx context.Context, tx messaging.Tx, m message) error {
		if len(m.ID) == 1 {
			if err := run("SELECT pg_advisory_xact_lock_shared(1)")(ctx, tx); err != nil {
				return err
			}
		}
		return record(ctx, tx, m)
	})
	r.send(append([]string{"a", "b", "c", "d", "e"}, numbered(100)...)...) // more than there are workers
	r.AwaitInt(100, db, effects)
	require.NoError(t, lock.Rollback(t.Context()))
	r.AwaitInt(105, db, effects+" WHERE attempt = 1")
}

func TestLockThatComesTooLateCostsNoAttempt(t *testing.T) {
	const timeout, lateLocks = 2 * time.Second, 2 // one for the first run, and one for the run that a probe watches
	r := newRig(t)
	r.config.HandlerTimeout, r.config.RetryDelays, r.config.NoRetries = timeout, nil, true
	holder, err := r.DB(db).Acquire(t.Context())
	require.NoError(t, err)
	defer holder.Release()
	_, err = holder.Exec(t.Context(), "SELECT pg_advisory_lock(generate_series(1, $1::int))", lateLocks)
	require.NoError(t, err)

	var runs atomic.Int32
	waiting := make(chan int32, lateLocks)
	r.consumer(func(ctx context.Context, tx messaging.Tx, m message) error {
		if lock := runs.Add(1); lock <= lateLocks {
			waiting <- lock
			if err := tx.QueryRow(ctx, "SELECT 1 FROM pg_advisory_xact_lock($1)", lock).Scan(new(int)); err != nil {
				return err
			}
			<-ctx.Done() // the time runs out between two statements
		}
		return record(ctx, tx, m)
	})
	r.send("a")
	for range lateLocks {
		select {
		case lock := <-waiting:
			time.Sleep(timeout * 9 / 10)
			_, err = holder.Exec(t.Context(), "SELECT pg_advisory_unlock($1)", lock)
			require.NoError(t, err)
		case <-time.After(testkit.Patience):
			require.Fail(t, "the handler did not run again")
		}
	}
	r.AwaitInt(1, db, effects+" WHERE attempt = 1")
}

func TestAbandonedHandlerCannotWriteThroughAConnectionItKept(t *testing.T) {
	r := newRig(t)
	r.config.HandlerTimeout, r.config.RetryDelays, r.config.NoRetries = 200*time.Millisecond, nil, true
	givenUp, wrote := make(chan struct{}), make(chan error)
	r.consumer(func(_ context.Context, tx messaging.Tx, _ message) error {
		conn := messaging.PgxTx(tx).Conn()
		<-givenUp
		_, err := conn.Exec(context.Background(), insertStep, 1)
		wrote <- err
		return nil
	})
	r.send("a")
	r.AwaitDepth(1, "dlq")
	close(givenUp)
	assert.Error(t, <-wrote)
	assert.Zero(t, r.Int(db, effects))
}

func TestConnectionsCutAgainAndAgainSpendNoAttempts(t *testing.T) {
	r := newRig(t)
	link := testkit.Proxy(t, r.databaseURL)
	r.databaseURL, r.config.RetryDelays, r.config.NoRetries = link.URL, nil, true
	cuts := 0
	consumer := r.consumer(func(ctx context.Context, tx messaging.Tx, m message) error {
		// The database is back at once each time, so only the witness's own loss shows that it was away.
		if cuts++; cuts <= 4 {
			assert.NoError(t, link.Cut())
		}
		return record(ctx, tx, m)
	})
	r.send("a")
	r.AwaitInt(1, db, effects+" WHERE attempt = 1")
	assert.Zero(t, consumer.count("consumed_total", "failure"))
}
