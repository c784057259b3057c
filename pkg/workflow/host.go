package workflow

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	migrations "example.com/orderflow/db/migrations/workflow"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

const defaultRetention = 30 * 24 * time.Hour

// Config is what a Host needs beside its bus and its runner. None of it is required.
type Config struct {
	// Retention is how long a finished workflow is kept, and so how long it can take a late message. The default is 30 days.
	Retention time.Duration
	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// Metrics, if set, receives the workflow_* metrics.
	Metrics prometheus.Registerer
}

// Host runs the workflows in one database. Any number of replicas may have one. With pkg/service, it is App.Workflows.
type Host struct {
	config  Config
	bus     *messaging.Bus
	runner  *jobs.Runner
	queries *store.Queries
	peeker  *peeker
	kinds   map[string]*machine.Definition
	steps   *prometheus.CounterVec
	service string
	// callers is by the kind of call, and then by the kind of workflow.
	callers map[string]map[string]*Caller
	// hooks is by the kind of workflow.
	hooks    map[string][]func(context.Context, *locked) error
	watchers watchers
	// large has a place for each large workflow that is taking a step.
	large chan struct{}
}

// Migrate creates or upgrades the messaging_workflow* tables, as messaging.Migrate does its own.
func Migrate(ctx context.Context, databaseURL string) error {
	return postgres.Migrate(ctx, databaseURL, postgres.History{Owner: postgres.WorkflowsHistory, Files: migrations.Files})
}

// NewHost returns a Host on the pool of the bus and the runner. It connects to nothing.
func NewHost(pool *pgxpool.Pool, bus *messaging.Bus, runner *jobs.Runner, config Config) *Host {
	config.Retention = cmp.Or(config.Retention, defaultRetention)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	return &Host{
		config:   config,
		bus:      bus,
		runner:   runner,
		queries:  store.New(postgres.ReadCommitted{Pool: pool}),
		peeker:   &peeker{queries: store.New(postgres.ReadCommitted{Pool: pool, ByIndex: true})},
		kinds:    map[string]*machine.Definition{},
		service:  bus.Wiring().Name,
		callers:  map[string]map[string]*Caller{},
		hooks:    map[string][]func(context.Context, *locked) error{},
		watchers: watchers{of: map[machine.Ref]map[chan struct{}]bool{}},
		large:    make(chan struct{}, largeAtOnce),
	}
}

// Serve has the host run a kind of workflow, with one Caller for each type of call that its rules make. It refuses a
// definition that cannot work. Call it before the bus, the runner or the host is run.
func Serve[D any](host *Host, definition Definition[D], callers ...Caller) (*Workflows[D], error) {
	d := machine.Of(definition)
	if err := d.Check(); err != nil {
		return nil, err
	}
	if host.kinds[d.Kind] != nil {
		return nil, fmt.Errorf("workflow %s: it is served twice", d.Kind)
	}
	if err := host.checkCallers(callers); err != nil {
		return nil, fmt.Errorf("workflow %s: %w", d.Kind, err)
	}
	if isFirst := len(host.kinds) == 0; isFirst {
		host.runner.OnAbandoned(func(ctx context.Context, tx messaging.Tx, job jobs.Abandoned) error {
			return host.giveUp(ctx, tx, job, jobs.ErrCancelled)
		})
		if err := host.runner.Handle(host.wakeUps(), host.posts()); err != nil {
			return nil, err
		}
		host.bus.AddEraser(messaging.Eraser{Name: "workflows", Erase: erase})
		host.registerMetrics()
		host.bus.Wiring().Migrations[postgres.WorkflowsHistory] = true
	}
	host.kinds[d.Kind] = d
	for _, outcome := range []machine.Outcome{machine.Handled, machine.Ignored, machine.Held, machine.Parked} {
		host.steps.WithLabelValues(d.Kind, string(outcome))
	}
	for _, caller := range callers {
		if host.callers[caller.name] == nil {
			host.callers[caller.name] = map[string]*Caller{}
			if err := host.runner.Handle(caller.kind(host)); err != nil {
				return nil, err
			}
		}
		host.callers[caller.name][d.Kind] = &caller
	}
	return &Workflows[D]{host: host, definition: d}, nil
}

// Run prunes finished workflows until ctx ends. The bus and the runner do the rest of the work.
func (h *Host) Run(ctx context.Context) {
	expired := postgres.Pruning{}
	for kind, d := range h.kinds {
		expired["the workflows of "+kind] = func(ctx context.Context, limit int32) (int64, error) {
			return h.queries.Prune(ctx, store.PruneParams{Kind: kind, Retention: cmp.Or(d.Retention, h.config.Retention), MaxRows: limit})
		}
	}
	pruner := h.bus.Wiring().DB.Pruner
	loop.Job{Name: "pruning workflows", Log: h.config.Logger, Every: postgres.PruneEvery, Step: pruner.Step(expired)}.Run(ctx)
}
