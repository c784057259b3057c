package jobs_test

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

func TestMain(m *testing.M) {
	if url := os.Getenv(crashingRunner); url != "" {
		runCrashingRunner(url)
	}
	testkit.Main(m)
}

const (
	db      = "app"
	effects = "SELECT count(*) FROM effects"
	inState = "SELECT count(*) FROM messaging_jobs WHERE state = $1"
)

type call struct{ Name string }

func (call) JobKind() string { return "call" }

type attempt = jobs.Attempt[call]

// finish has an effect with no uniqueness of its own, so a second one would show.
func finish(ctx context.Context, a attempt) error {
	return a.Finish(ctx, func(tx messaging.Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO effects (name) VALUES ($1)", a.Job.Name)
		return err
	})
}

// holding finishes every job, but those of one name only once release is closed.
func holding(name string, release <-chan struct{}) jobs.Kind[call] {
	return jobs.Do(func(ctx context.Context, a attempt) error {
		if a.Job.Name == name {
			<-release
		}
		return finish(ctx, a)
	})
}

// quickly is the default options, but for shorter waits between attempts.
func quickly(f func(context.Context, attempt) error) jobs.Kind[call] {
	return jobs.Kind[call]{Do: f, Options: jobs.Options{FirstWait: 10 * time.Millisecond}}
}

type rig struct {
	*testkit.System
	databaseURL string
	// grace and prepare, if set, apply to each new replica.
	grace   time.Duration
	prepare func(*jobs.Runner)
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return startRig(t)
}

func startRig(t testing.TB) *rig {
	s := testkit.NewSystemWithoutBroker(t)
	s.Exec(db, "CREATE TABLE effects (name text, at timestamptz DEFAULT clock_timestamp())")
	return &rig{System: s, databaseURL: s.DatabaseURL(db)}
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func (r *rig) newBus(pool *pgxpool.Pool) *messaging.Bus {
	bus, err := messaging.New(pool, messaging.Config{Name: "test", URL: "amqp://127.0.0.1:1", Exchange: "test", Logger: quiet()})
	require.NoError(r.T, err)
	return bus
}

// replica is one process. It has no broker.
type replica struct {
	*jobs.Runner
	t    testing.TB
	bus  *messaging.Bus
	pool *pgxpool.Pool
	stop func()
}

func (r *rig) replica(kinds ...jobs.AnyKind) *replica {
	config, err := pgxpool.ParseConfig(r.databaseURL)
	require.NoError(r.T, err)
	return r.replicaOn(config, kinds...)
}

func (r *rig) replicaOn(config *pgxpool.Config, kinds ...jobs.AnyKind) *replica {
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	require.NoError(r.T, err)
	r.T.Cleanup(pool.Close)
	bus := r.newBus(pool)
	runner := jobs.New(pool, bus, jobs.Config{Logger: quiet(), Grace: r.grace})
	runner.Handle(kinds...)
	if r.prepare != nil {
		r.prepare(runner)
	}

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { runner.Run(ctx) })
	stop := func() { cancel(); running.Wait() }
	r.T.Cleanup(stop)
	return &replica{Runner: runner, t: r.T, bus: bus, pool: pool, stop: stop}
}

func (p *replica) add(name string, options ...jobs.Option) {
	ctx := p.t.Context()
	require.NoError(p.t, p.bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, call{name}, options...) }))
}

func (p *replica) cancel(key string) (result jobs.Cancellation) {
	require.NoError(p.t, p.bus.InTx(p.t.Context(), func(tx messaging.Tx) (err error) {
		result, err = jobs.Cancel[call](p.t.Context(), tx, key)
		return err
	}))
	return result
}

// ledger lists the outcomes of a job's attempts.
func (r *rig) ledger(key string) string {
	return r.Text(db, `SELECT string_agg(outcome, ' ' ORDER BY attempt) FROM messaging_job_attempts
		WHERE job_id IN (SELECT id FROM messaging_jobs WHERE key = $1)`, key)
}
