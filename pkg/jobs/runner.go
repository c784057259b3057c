package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	migrations "example.com/orderflow/db/migrations/jobs"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/prune"
	"example.com/orderflow/pkg/jobs/internal/inspect"
	"example.com/orderflow/pkg/jobs/internal/slots"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
)

const defaultRetention = 30 * 24 * time.Hour

// Config is what a Runner needs beside its bus. None of it is required.
type Config struct {
	// Retention is how long a job that has ended is remembered, with its key and ledger. The default is 30 days,
	// as for an inbox id.
	Retention time.Duration
	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// Metrics, if set, receives the jobs_* metrics.
	Metrics prometheus.Registerer
}

// Runner carries out the jobs in one database. Any number of replicas may run one.
type Runner struct {
	config   Config
	bus      *messaging.Bus
	clock    *clock
	suspects suspects
	queries  *store.Queries
	byIndex  *store.Queries
	attempts *prometheus.CounterVec
}

// Migrate creates or upgrades the messaging_job* tables, as messaging.Migrate does its own.
func Migrate(ctx context.Context, databaseURL string) error {
	return postgres.Migrate(ctx, databaseURL, "messaging_jobs", migrations.Files)
}

// New returns a Runner on the bus's pool. The bus needs no broker, unless the jobs enqueue events.
func New(pool *pgxpool.Pool, bus *messaging.Bus, config Config) *Runner {
	config.Retention = cmp.Or(config.Retention, defaultRetention)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	queries := store.New(postgres.ReadCommitted{Pool: pool})
	rescheduled := loop.NewSignal()
	r := &Runner{
		config: config,
		bus:    bus,
		clock: &clock{
			reads:       store.New(pool),
			workers:     map[string]*worker{},
			pauses:      &pauses{bus: bus, wake: loop.NewSignal(), rescheduled: rescheduled},
			rescheduled: rescheduled,
		},
		suspects: newSuspects(),
		queries:  queries,
		byIndex:  store.New(postgres.ReadCommitted{Pool: pool, ByIndex: true}),
		attempts: inspect.RegisterMetrics(config.Metrics, queries),
	}
	bus.Listen(r.added)
	bus.AddEraser(messaging.Eraser{Name: "jobs", Erase: erase})
	return r
}

// Handle has Run carry out jobs of these kinds. Call it before the bus or the runner is run. It panics on a
// mistake in that wiring. A replica leaves alone the kinds that it does not know.
func (r *Runner) Handle(kinds ...AnyKind) {
	for _, kind := range kinds {
		name, options := kind.describe()
		options, err := options.withDefaults()
		if r.clock.workers[name] != nil {
			err = errors.New("it is handled twice")
		}
		if err != nil {
			panic(fmt.Sprintf("jobs: kind %q: %v", name, err))
		}
		wake := loop.NewSignal()
		r.clock.workers[name] = &worker{
			name:        name,
			kind:        kind,
			options:     options,
			bus:         r.bus,
			queries:     r.byIndex,
			log:         r.config.Logger.With("job_kind", name),
			attempts:    r.attempts,
			slots:       slots.New(options.Workers, options.PerDestination, name, wake.Notify),
			suspects:    r.suspects,
			wake:        wake,
			rescheduled: r.clock.rescheduled,
		}
		for _, result := range []string{outcomeDone, outcomeFailed, outcomeUnknown, outcomeDeferred, outcomeDown, string(Parked)} {
			r.attempts.WithLabelValues(name, result)
		}
	}
}

// added hears of each job that commits in this process and is due now.
func (r *Runner) added(topic string) {
	kind, destination, _ := strings.Cut(topic, "\x00")
	if w := r.clock.workers[kind]; w != nil && !r.clock.pauses.has(destination) {
		w.wake.Notify()
	}
}

// Run works until ctx ends, and then gives attempts five seconds to return. One that is cut off is not spent.
func (r *Runner) Run(ctx context.Context) {
	var running sync.WaitGroup
	start := func(job loop.Job) {
		job.Log = r.config.Logger
		running.Go(func() { job.Run(ctx) })
	}
	start(loop.Job{Name: "pruning jobs", Every: prune.Every, Step: prune.Tables{"jobs": r.prune}.Step})
	if len(r.clock.workers) > 0 {
		start(loop.Job{Name: "announcing job kinds", Every: inspect.AnnounceEvery, Step: r.announce})
		start(loop.Job{Name: "watching for due jobs", Step: r.clock.step})
		start(loop.Job{Name: "tending pauses", Every: time.Hour, Wake: r.clock.pauses.wake, Step: r.clock.pauses.step})
	}
	for _, w := range r.clock.workers {
		start(loop.Job{Name: "running jobs", Every: time.Hour, Wake: w.wake, Step: w.step})
	}
	running.Wait()
	for _, w := range r.clock.workers {
		w.slots.Wait()
	}
}

// announce lets operators tell a job that waits its turn from one that no replica will ever run.
func (r *Runner) announce(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	for name, w := range r.clock.workers {
		if err := r.queries.Announce(ctx, store.AnnounceParams{Kind: name, TimeLimit: w.options.TimeLimit}); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (r *Runner) prune(ctx context.Context, limit int32) (int64, error) {
	return r.queries.Prune(ctx, store.PruneParams{Retention: r.config.Retention, MaxRows: limit})
}

// AdminHandler serves, under /jobs/, the API through which the ops service shows, retries and discards jobs.
// Requests must carry token as a bearer token; with an empty one the API is off.
func (r *Runner) AdminHandler(token string) http.Handler {
	return inspect.Handler(token, r.queries, r.clock.rescheduled.Notify)
}

// Status is where one job stands.
type Status struct {
	State     State
	Attempts  int
	LastError string
}

// Find returns the status of those of the jobs that are still remembered.
func (r *Runner) Find(ctx context.Context, ids ...uuid.UUID) (map[uuid.UUID]Status, error) {
	rows, err := r.queries.FindJobs(ctx, store.FindJobsParams{Ids: ids, MaxRows: int32(len(ids))})
	found := make(map[uuid.UUID]Status, len(rows))
	for _, row := range rows {
		found[row.ID] = Status{State: State(row.State), Attempts: int(row.Attempts), LastError: row.LastError}
	}
	return found, err
}

// Retry gives a parked job its attempts and its time afresh, if tx commits. It reports whether the job was parked.
func Retry(ctx context.Context, tx messaging.Tx, id uuid.UUID) (bool, error) {
	retried, err := store.New(tx).Retry(ctx, id)
	return retried > 0, err
}
