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

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	migrations "example.com/orderflow/db/migrations/jobs"
	"example.com/orderflow/internal/bridge"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/transaction"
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
	pool     *pgxpool.Pool
	bus      *messaging.Bus
	parts    bridge.Parts[messaging.Tx]
	kinds    map[string]registration
	queries  *store.Queries
	attempts *prometheus.CounterVec
	// rescheduled tells the clock that a job has a new due time.
	rescheduled loop.Signal
}

// registration is a kind that the runner handles.
type registration struct {
	name    string
	kind    AnyKind
	options Options
	// wake has its worker look for due jobs.
	wake loop.Signal
}

// Migrate creates or upgrades the messaging_job* tables, as messaging.Migrate does its own.
func Migrate(ctx context.Context, databaseURL string) error {
	return postgres.Migrate(ctx, databaseURL, "messaging_jobs", migrations.Files)
}

// New returns a Runner on the bus's pool. The bus needs no broker, unless the jobs enqueue events. While it runs jobs it
// opens up to four connections of its own, and one more for each kind, so that it goes on when the pool is exhausted.
func New(pool *pgxpool.Pool, bus *messaging.Bus, config Config) *Runner {
	config.Retention = cmp.Or(config.Retention, defaultRetention)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	queries := store.New(postgres.ReadCommitted{Pool: pool})
	r := &Runner{
		config:      config,
		pool:        pool,
		bus:         bus,
		parts:       bridge.PartsOf[messaging.Tx](bus),
		kinds:       map[string]registration{},
		queries:     queries,
		attempts:    inspect.RegisterMetrics(config.Metrics, queries),
		rescheduled: loop.NewSignal(),
	}
	r.parts.DB.Listeners.Add(r.added)
	r.parts.ServeJobs(inspect.Jobs{Queries: queries, Retried: r.rescheduled.Notify})
	bus.AddEraser(messaging.Eraser{Name: "jobs", Erase: erase})
	return r
}

// Handle tells the runner to carry out jobs of these kinds. Call it before you run the bus or the runner. It panics if a
// kind is handled twice or has a bad option. A replica ignores jobs of any kind that it does not handle.
func (r *Runner) Handle(kinds ...AnyKind) {
	for _, kind := range kinds {
		name, options := kind.describe()
		options, err := options.withDefaults()
		if _, twice := r.kinds[name]; twice {
			err = errors.New("it is handled twice")
		}
		if err != nil {
			panic(fmt.Sprintf("jobs: kind %q: %v", name, err))
		}
		r.kinds[name] = registration{name: name, kind: kind, options: options, wake: loop.NewSignal()}
		for _, result := range []string{outcomeDone, outcomeFailed, outcomeUnknown, outcomeDeferred, outcomeDown, string(Parked)} {
			r.attempts.WithLabelValues(name, result)
		}
	}
}

// added hears of each job that commits in this process and is due now or soon.
func (r *Runner) added(topic string) {
	if topic == timerTopic {
		r.rescheduled.Notify()
	}
	if kind, isDue := strings.CutPrefix(topic, dueTopic); isDue {
		r.kinds[kind].wake.Notify() // which does nothing for a kind that is not handled here
	}
}

// Run carries out jobs until ctx ends, and then gives running attempts five seconds to return. An attempt that is
// interrupted then is not counted as a failure.
func (r *Runner) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	start := func(ctx context.Context, job loop.Job) {
		job.Log = r.config.Logger
		running.Go(func() { job.Run(ctx) })
	}
	start(ctx, loop.Job{Name: "pruning jobs", Every: postgres.PruneEvery, Step: r.pruning().Step})
	if len(r.kinds) == 0 {
		return
	}

	c := r.newCrew()
	defer c.connections.close()
	// Leases are renewed for as long as attempts go on, which is past the end of ctx.
	renewing, stopRenewing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopRenewing()
	start(renewing, loop.Job{Name: "renewing leases", Every: renewEvery, Step: c.leases.renew})

	clock := &clock{reads: store.New(c.connections.own), kinds: r.kinds, pauses: c.pauses, rescheduled: r.rescheduled}
	start(ctx, loop.Job{Name: "watching for due jobs", Step: clock.step})
	start(ctx, loop.Job{Name: "tending pauses", Every: time.Hour, Wake: c.pauses.wake, Step: c.pauses.step})
	start(ctx, loop.Job{Name: "announcing job kinds", Every: inspect.AnnounceEvery, Step: func(ctx context.Context) (bool, error) {
		return false, r.announce(ctx, c.connections.queries)
	}})

	var working sync.WaitGroup
	for _, kind := range r.kinds {
		w := &worker{
			crew:         c,
			registration: kind,
			log:          r.config.Logger.With("job_kind", kind.name),
			slots:        slots.New(kind.options.Workers, kind.options.PerDestination, kind.name, kind.wake.Notify),
			acquire:      c.connections.forKind(),
		}
		working.Go(func() {
			loop.Job{Name: "running jobs", Log: r.config.Logger, Every: time.Hour, Wake: w.wake, Step: w.step}.Run(ctx)
			w.slots.Wait()
		})
	}
	working.Wait()
}

func (r *Runner) newCrew() *crew {
	connections := openConnections(r.pool, len(r.kinds), r.config.Logger)
	config := r.parts.DB.Config
	config.Seal = "messaging_refuse_job_commit" // the bus's function is missing from a database that has only jobs
	return &crew{
		db:          transaction.NewDB(r.parts.DB.Pool, config),
		wrap:        r.parts.Wrap,
		connections: connections,
		leases:      &leases{queries: store.New(postgres.ReadCommitted{Pool: connections.renewals, ByIndex: true}), held: map[*lease]bool{}},
		pauses:      &pauses{db: connections.ownDB, wake: loop.NewSignal(), rescheduled: r.rescheduled, troubled: map[string]time.Time{}},
		line:        r.parts.Gate.NewLine(),
		attempts:    r.attempts,
		rescheduled: r.rescheduled,
	}
}

// announce lets operators tell a job that waits its turn from one that no replica will ever run.
func (r *Runner) announce(ctx context.Context, queries *store.Queries) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	for name, kind := range r.kinds {
		if err := queries.Announce(ctx, store.AnnounceParams{Kind: name, TimeLimit: kind.options.TimeLimit}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) pruning() postgres.Pruning {
	return postgres.Pruning{
		"jobs": func(ctx context.Context, limit int32) (int64, error) {
			return r.queries.Prune(ctx, store.PruneParams{Retention: r.config.Retention, MaxRows: limit})
		},
		"refusals": func(ctx context.Context, _ int32) (int64, error) { return r.queries.PruneRefusals(ctx, refusalsKept) },
	}
}

// AdminHandler returns the handler of [messaging.Bus.AdminHandler], whose routes under /jobs/ let the ops service show,
// retry and discard jobs.
func (r *Runner) AdminHandler(token string) http.Handler { return r.bus.AdminHandler(token) }
