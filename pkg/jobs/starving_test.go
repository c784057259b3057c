package jobs_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

func TestJobsThatHoldTheWholePoolKeepTheirLeasesAndFinish(t *testing.T) {
	r := newRig(t)
	r.databaseURL += "&pool_max_conns=8"
	adder, release := r.replica(), make(chan struct{})
	for i := range 8 {
		adder.add(fmt.Sprint(i))
	}
	pool := make(chan *pgxpool.Pool, 1)
	var holding sync.WaitGroup
	holding.Add(8)
	p := r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		own := <-pool
		pool <- own
		return own.AcquireFunc(ctx, func(*pgxpool.Conn) error {
			holding.Done()
			<-release
			return finish(ctx, a)
		})
	}))
	pool <- p.pool
	holding.Wait()
	r.AwaitInt(8, db, "SELECT count(*) FROM messaging_jobs j JOIN messaging_job_attempts a ON a.job_id = j.id WHERE due_at > started_at + '21 s'")
	close(release)
	r.AwaitInt(8, db, effects)
	assert.Equal(t, 8, r.Int(db, "SELECT count(*) FROM messaging_job_attempts"))
}

func TestJobIsToldToStopWhenItsLeaseCannotBeRenewed(t *testing.T) {
	r := newRig(t)
	link := testkit.Proxy(t, r.databaseURL)
	r.databaseURL = link.URL
	stopped := make(chan error, 1)
	r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		if a.Number == 1 {
			link.Down()
			<-ctx.Done()
			stopped <- context.Cause(ctx)
		}
		return ctx.Err()
	})).add("a", jobs.After(time.Second))
	require.ErrorIs(t, <-stopped, jobs.ErrLeaseLost)
	require.NoError(t, link.Cut())
	r.AwaitInt(1, db, inState+" AND spent = 0", "done")
}

func TestEachFinishHasATransactionOfItsOwn(t *testing.T) {
	r := newRig(t)
	adder := r.replica()
	for i := range 100 {
		adder.add(fmt.Sprint(i))
	}
	r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		return a.Finish(ctx, func(tx messaging.Tx) error {
			_, _ = tx.Deferred().Exec(ctx, "INSERT INTO effects (name) VALUES (concat(current_user = session_user, current_setting('app.tenant', true)))")
			_, _ = tx.Deferred().Exec(ctx, "SELECT set_config('app.tenant', 'acme', $1)", a.Job.Name < "5")
			_, err := tx.Deferred().Exec(ctx, "SET LOCAL ROLE pg_database_owner") // which may not touch the jobs' tables
			return err
		})
	}))
	r.AwaitInt(100, db, effects+" WHERE name = 't'")
	assert.Equal(t, 100, r.Int(db, "SELECT count(DISTINCT xmin::text) FROM effects"))
}

func TestSlowFinishHoldsUpNoOtherKind(t *testing.T) {
	r := newRig(t)
	lock, err := r.DB(db).Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = lock.Rollback(context.Background()) }()
	_, err = lock.Exec(t.Context(), "SELECT pg_advisory_xact_lock(1)")
	require.NoError(t, err)

	var finishing sync.WaitGroup
	finishing.Add(20)
	p := r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		if a.Number == 1 {
			finishing.Done()
		}
		return a.Finish(ctx, func(tx messaging.Tx) error {
			_, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock_shared(1)")
			return err
		})
	}), jobs.Do(func(ctx context.Context, a jobs.Attempt[newKind]) error {
		return a.Finish(ctx, func(messaging.Tx) error { return nil })
	}))
	adder := r.replica()
	for i := range 20 {
		adder.add(fmt.Sprint(i))
	}
	finishing.Wait()
	require.NoError(t, adder.bus.InTx(t.Context(), func(tx messaging.Tx) error { return jobs.Add(t.Context(), tx, newKind{}) }))
	r.AwaitInt(1, db, inState+" AND kind = 'new'", "done")
	assert.Equal(t, 20, r.Int(db, inState+" AND attempts = 1", "running"), "the slow ones are still at their first attempts")
	assert.Less(t, p.pool.Stat().AcquiredConns(), p.pool.Stat().MaxConns())

	require.NoError(t, lock.Rollback(t.Context()))
	r.AwaitInt(21, db, inState+" AND attempts = 1", "done")
}

func TestFinishThatBeginsAfterTheAttemptsTimeStillWrites(t *testing.T) {
	r := newRig(t)
	kind := jobs.Do(func(ctx context.Context, a attempt) error {
		<-ctx.Done()
		return finish(ctx, a)
	})
	kind.Timeout = 2 * time.Second
	r.replica(kind).add("a", jobs.Key("a"))
	r.AwaitInt(1, db, effects)
	assert.Equal(t, "done", r.ledger("a"))
}

func TestDestinationsThatHangLeaveWorkersForOthers(t *testing.T) {
	r := newRig(t)
	release := make(chan struct{})
	defer close(release)
	p := r.replica(holding("hangs", release))
	for i := range 200 {
		p.add("hangs", jobs.Destination(fmt.Sprint(i/40)))
	}
	p.add("healthy", jobs.Destination("healthy"))
	r.AwaitInt(1, db, effects)
	assert.Zero(t, r.Int(db, "SELECT count(*) FROM messaging_job_attempts WHERE outcome = 'unknown'"), "it did not wait for a timeout")
}

func TestLargeJobsAreClaimedWithinABoundOnBytes(t *testing.T) {
	r := newRig(t)
	large, release := strings.Repeat("x", 4<<20), make(chan struct{})
	adder := r.replica()
	for range 6 {
		adder.add(large)
	}
	adder.add("small")
	r.replica(jobs.Do(func(_ context.Context, a attempt) error {
		if a.Job.Name == large {
			<-release
		}
		return nil
	}))
	r.AwaitInt(1, db, inState, "done")
	assert.Equal(t, 2, r.Int(db, inState, "running"))
	close(release)
	r.AwaitInt(7, db, inState, "done")
}

const (
	crashingRunner = "CRASHING_RUNNER"
	crashCode      = 42
)

// runCrashingRunner is a process of its own, which TestMain becomes when it is asked to.
func runCrashingRunner(url string) {
	pool, err := pgxpool.New(context.Background(), url)
	check(err)
	bus, err := messaging.New(pool, messaging.Config{Name: "test"})
	check(err)
	runner := jobs.New(pool, bus, jobs.Config{})
	runner.Handle(jobs.Do(func(ctx context.Context, a attempt) error {
		if a.Job.Name == "culprit" {
			os.Exit(crashCode)
		}
		time.Sleep(100 * time.Millisecond)
		return finish(ctx, a)
	}))
	runner.Run(context.Background())
}

func TestOnlyTheJobThatEndsTheProcessIsParked(t *testing.T) {
	r := newRig(t)
	adder := r.replica()
	for _, name := range strings.Fields("a b c d e culprit f g h i j") {
		adder.add(name, jobs.Key(name))
	}
	ctx, stop := context.WithCancel(t.Context())
	var restarting sync.WaitGroup
	deaths, pool := 0, r.DB(db)
	restarting.Go(func() {
		for ctx.Err() == nil {
			cmd := exec.CommandContext(ctx, os.Args[0])
			cmd.Env = []string{crashingRunner + "=" + r.databaseURL, testkit.RaceSetting}
			output, _ := cmd.CombinedOutput()
			if ctx.Err() == nil && assert.Equal(t, crashCode, cmd.ProcessState.ExitCode(), string(output)) {
				deaths++
				_, _ = pool.Exec(ctx, "UPDATE messaging_jobs SET due_at = now() WHERE state = 'running'") // the leases run out
			}
		}
	})
	defer restarting.Wait()
	defer stop()

	r.AwaitInt(10, db, inState+" AND spent = 0", "done")
	r.AwaitInt(1, db, inState+" AND key = 'culprit' AND last_error LIKE 'the process ended%'", "parked")
	stop()
	restarting.Wait()
	assert.Equal(t, []int{6, 10}, []int{deaths, r.Int(db, effects)})
}
