package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	migrations "example.com/orderflow/db/migrations/jobs"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/inspect"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
)

const (
	defaultRetention = 30 * 24 * time.Hour
	defaultGrace     = 5 * time.Second
)

// Config is what a Runner needs beside its bus. None of it is required.
type Config struct {
	// Retention is how long a job that has ended is remembered, with its key and ledger. The default is 30 days,
	// as for an inbox id.
	Retention time.Duration
	// Grace is how long running attempts may go on after Run's context ends. The default is 5 seconds.
	Grace time.Duration
	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// Metrics, if set, receives the jobs_* metrics.
	Metrics prometheus.Registerer
}

// Runner carries out the jobs in one database. Any number of replicas may run one.
type Runner struct {
	config      Config
	bus         *messaging.Bus
	db          *transaction.DB
	kinds       map[string]registration
	schedules   map[string]*scheduled
	queries     *store.Queries
	attempts    *prometheus.CounterVec
	onAbandoned []func(context.Context, messaging.Tx, Abandoned) error
	// rescheduled tells the clock that a job has a new due time.
	rescheduled loop.Signal
	// workerSet is that of Run, while it runs.
	workerSet atomic.Pointer[workerSet]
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
	return postgres.Migrate(ctx, databaseURL, postgres.History{Owner: postgres.JobsHistory, Files: migrations.Files})
}

// New returns a Runner on the bus's pool. The bus needs no broker, unless the jobs enqueue events. While it runs jobs it
// opens up to four connections of its own, and one more for each kind, so that it goes on when the pool is exhausted.
func New(pool *pgxpool.Pool, bus *messaging.Bus, config Config) *Runner {
	config.Retention = cmp.Or(config.Retention, defaultRetention)
	config.Grace = cmp.Or(config.Grace, defaultGrace)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	queries := store.New(postgres.ReadCommitted{Pool: pool})
	r := &Runner{
		config:      config,
		bus:         bus,
		kinds:       map[string]registration{},
		schedules:   map[string]*scheduled{},
		queries:     queries,
		attempts:    inspect.RegisterMetrics(config.Metrics, queries),
		rescheduled: loop.NewSignal(),
	}
	transactions := bus.Wiring().DB.Config
	transactions.RefuseCommit = "messaging_refuse_job_commit" // the bus's function is missing from a database that has only jobs
	r.db = transaction.NewDB(bus.Wiring().DB.Pool, transactions)
	bus.Wiring().Jobs = part{r}
	return r
}

// part is the runner as the bus sees it.
type part struct{ *Runner }

// Mount adds the routes under /jobs/.
func (p part) Mount(router chi.Router) {
	inspect.Jobs{
		Queries: p.queries, Rescheduled: p.rescheduled.Notify, GiveUp: p.giveUp,
		Done: func(kind string) string { return p.kinds[kind].options.Done },
		Label: func(kind string, arguments func() []byte) string {
			if registered, isHandled := p.kinds[kind]; isHandled {
				return registered.kind.label(arguments)
			}
			return ""
		},
		Declares: func(schedule string) bool { return p.schedules[schedule] != nil },
	}.Mount(router)
}

// Handle tells the runner to carry out jobs of these kinds. A replica ignores jobs of any other. Call it before you run the bus or
// the runner. If it returns an error, the service also refuses to start, so you need not check it.
func (r *Runner) Handle(kinds ...AnyKind) error {
	for _, kind := range kinds {
		name, options := kind.describe()
		options, err := options.withDefaults()
		if err := cmp.Or(err, r.checkBeside(name, options)); err != nil {
			return r.bus.Wiring().Refuse(fmt.Errorf("jobs: kind %q: %w", name, err))
		}
		r.kinds[name] = registration{name: name, kind: kind, options: options, wake: loop.NewSignal()}
		for _, result := range []string{outcomeDone, outcomeFailed, outcomeUnknown, outcomeDeferred, outcomeDown, string(Parked)} {
			r.attempts.WithLabelValues(name, result)
		}
	}
	r.bus.Wiring().Migrations[postgres.JobsHistory] = true
	return nil
}

// checkBeside compares a kind with those that are handled already.
func (r *Runner) checkBeside(name string, options Options) error {
	for _, other := range r.kinds {
		sharesLimits := options.LimitGroup != "" && options.LimitGroup == other.options.LimitGroup
		switch {
		case other.name == name:
			return errors.New("it is handled twice")
		case sharesLimits && (options.AtOnce != other.options.AtOnce || options.Rate != other.options.Rate):
			return fmt.Errorf("its AtOnce and Rate differ from those of %q, which has the same LimitGroup", other.name)
		}
	}
	return nil
}

// Run carries out jobs until ctx ends, and then gives running attempts Config.Grace to return. An attempt that is
// interrupted then is not counted as a failure.
//
// It panics if Handle has returned an error, rather than run without that kind.
func (r *Runner) Run(ctx context.Context) {
	if err := r.bus.Wiring().Mistakes(); err != nil {
		panic(err.Error())
	}
	if hasNoTables := r.bus.Wiring().Jobs == nil; hasNoTables {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	start := func(ctx context.Context, job loop.Job) {
		job.Log = r.config.Logger
		running.Go(func() { job.Run(ctx) })
	}
	start(ctx, loop.Job{Name: "pruning jobs", Every: postgres.PruneEvery, Step: r.bus.Wiring().DB.Pruner.Step(r.pruning())})
	if len(r.kinds) == 0 && len(r.schedules) == 0 {
		return
	}

	c := r.newWorkerSet(openConnections(r.bus.Wiring().DB, len(r.kinds)))
	defer c.connections.close()
	// Leases are renewed for as long as attempts go on, which is past the end of ctx.
	renewing, stopRenewing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopRenewing()
	start(renewing, loop.Job{Name: "renewing leases", Every: renewEvery, Step: c.leases.renew})

	start(ctx, loop.Job{Name: "watching for due jobs", Step: c.watchClock})
	running.Go(func() { r.runWhenWoken(ctx, "releasing jobs that follow others", c.mayRelease, c.releaseFollowers) })
	start(ctx, loop.Job{Name: "announcing job kinds", Every: inspect.AnnounceEvery, Step: func(ctx context.Context) (bool, error) {
		return false, r.announce(ctx, c.connections.queries)
	}})
	for _, s := range r.schedules {
		start(ctx, c.watch(s))
	}

	c.running = ctx
	r.workerSet.Store(c)
	defer r.workerSet.Store(nil)
	var working sync.WaitGroup
	for _, w := range c.workers {
		working.Go(func() {
			r.runWhenWoken(ctx, "running jobs", w.wake, w.step)
			w.slots.Close()
		})
	}
	<-ctx.Done()
	working.Wait()
}

// runWhenWoken takes no step before the first wake, which watchClock gives at once if there is work. So a runner that
// starts with nothing to do does not open a connection for each of its kinds.
func (r *Runner) runWhenWoken(ctx context.Context, name string, wake loop.Signal, step func(context.Context) (bool, error)) {
	select {
	case <-ctx.Done():
	case <-wake:
		loop.Job{Name: name, Log: r.config.Logger, Every: time.Hour, Wake: wake, Step: step}.Run(ctx)
	}
}

// RunDue carries out every job that is due, including those that schedules and other jobs add meanwhile, and then returns.
// A job's failure is not its error. Use it in place of Run, in a test or a program that does its work and exits.
func (r *Runner) RunDue(ctx context.Context) error {
	c := r.newWorkerSet(shareConnections(r.bus.Wiring().DB))
	var renewing sync.WaitGroup
	defer renewing.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	renewing.Go(func() {
		loop.Job{Name: "renewing leases", Log: r.config.Logger, Every: renewEvery, Step: c.leases.renew}.Run(ctx)
	})

	if err := cmp.Or(r.bus.Wiring().Mistakes(), r.announce(ctx, c.connections.queries)); err != nil {
		return err
	}
	for _, s := range r.schedules {
		for untilDue := time.Duration(0); untilDue <= 0; {
			var err error
			if untilDue, err = c.addDueRuns(ctx, s); err != nil {
				return fmt.Errorf("schedule %s: %w", s.name, err)
			}
		}
	}
	for {
		if progressed, err := c.runDue(ctx); err != nil || !progressed {
			return err
		}
	}
}

// announce lets operators tell a job that waits its turn from one that no replica will ever run.
func (r *Runner) announce(ctx context.Context, queries *store.Queries) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	for name, kind := range r.kinds {
		limits := kind.options.limits(name)
		announcement := store.AnnounceParams{Kind: name, TimeLimit: limits.TimeLimit, LimitGroup: limits.Group}
		if limits.Any() {
			announcement.Limits = fmt.Sprintf("%d at once, %d in %s", limits.AtOnce, limits.Starts, limits.Period)
		}
		if err := queries.Announce(ctx, announcement); err != nil {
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
		"starts": r.queries.PruneStarts,
		"schedules": func(ctx context.Context, _ int32) (int64, error) {
			declared := slices.AppendSeq([]string{}, maps.Keys(r.schedules))
			return r.queries.PruneSchedules(ctx, store.PruneSchedulesParams{Declared: declared, Retention: r.config.Retention})
		},
		"pauses":   func(ctx context.Context, _ int32) (int64, error) { return r.queries.PrunePauses(ctx) },
		"refusals": func(ctx context.Context, _ int32) (int64, error) { return r.queries.PruneRefusals(ctx, refusalsKept) },
	}
}

// AdminHandler returns the handler of [messaging.Bus.AdminHandler], whose routes under /jobs/ let the ops service show,
// pause, retry and cancel jobs.
func (r *Runner) AdminHandler(token string) http.Handler { return r.bus.AdminHandler(token) }
