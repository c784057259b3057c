// Package ops is the work of the ops service: the parking lot, healing, tracing and the audit log.
package ops

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/operator"
	"example.com/orderflow/services/ops/internal/fleet"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	queryTimeout = 10 * time.Second
	// turnTimeout bounds one turn of healing. What is left over waits for the next.
	turnTimeout = 25 * time.Second
	pruneEvery  = time.Minute
	pruneBatch  = 1000
)

// Settings come from the environment.
type Settings struct {
	Services          string        `env:"OPS_SERVICES,notEmpty"`
	MoreServices      string        `env:"OPS_MORE_SERVICES"`
	Users             string        `env:"OPS_USERS,notEmpty"`
	AdminToken        string        `env:"ADMIN_TOKEN,notEmpty"`
	ReconcileInterval time.Duration `env:"RECONCILE_INTERVAL" envDefault:"15s"`
	ReconcileGrace    time.Duration `env:"RECONCILE_GRACE" envDefault:"30s"`
	ParkingRetention  time.Duration `env:"PARKING_RETENTION" envDefault:"720h"`
	AuditRetention    time.Duration `env:"AUDIT_RETENTION" envDefault:"8760h"`
}

// Ops is shared by the API, the console and the background work.
type Ops struct {
	settings Settings
	pool     *pgxpool.Pool
	queries  *store.Queries
	broker   *operator.Broker
	services []*fleet.Service
	log      *slog.Logger
	metrics  *metrics
	// shed and discarded wake the jobs that act on such letters.
	shed, discarded loop.Signal
}

// New connects to nothing.
func New(settings Settings, pool *pgxpool.Pool, broker *operator.Broker, services []*fleet.Service, log *slog.Logger, registerer prometheus.Registerer) *Ops {
	o := &Ops{
		settings: settings, pool: pool, queries: store.New(pool), broker: broker, services: services, log: log,
		shed: loop.NewSignal(), discarded: loop.NewSignal(),
	}
	o.metrics = newMetrics(o, registerer)
	return o
}

// Run does the unattended work until ctx ends.
func (o *Ops) Run(ctx context.Context) {
	defer o.broker.Close()
	jobs := []loop.Job{
		{Name: "draining dlq", Step: func(ctx context.Context) (bool, error) { return false, o.broker.Drain(ctx, o.park) }},
		{Name: "returning shed messages", Every: returnEvery, Wake: o.shed, Step: o.returnShed},
		{Name: "unblocking held events", Every: min(unblockEvery, cmp.Or(o.settings.ReconcileInterval, unblockEvery)), Wake: o.discarded, Step: o.unblock},
		{Name: "pruning", Every: pruneEvery, Step: o.prune},
	}
	if o.settings.ReconcileInterval > 0 {
		jobs = append(jobs, loop.Job{Name: "reconciling", Every: o.settings.ReconcileInterval, Step: o.reconcileUnattended})
	}
	var running sync.WaitGroup
	for _, job := range jobs {
		job.Log = o.log
		running.Go(func() { job.Run(ctx) })
	}
	running.Wait()
}

// takeTurn runs f unless another replica is doing the same job. The lock belongs to a transaction, so it
// works through a pooler, and the server frees it if its holder freezes.
func (o *Ops) takeTurn(ctx context.Context, job string, f func(context.Context) error) (ran bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	err = pgx.BeginTxFunc(ctx, o.pool, idleLimit(turnTimeout), func(tx pgx.Tx) (err error) {
		if ran, err = store.New(tx).TryLock(ctx, job); !ran {
			return err
		}
		return f(ctx)
	})
	return ran, err
}

func (o *Ops) inTx(ctx context.Context, f func(context.Context, *store.Queries) error) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return pgx.BeginTxFunc(ctx, o.pool, idleLimit(queryTimeout), func(tx pgx.Tx) error { return f(ctx, store.New(tx)) })
}

func idleLimit(limit time.Duration) pgx.TxOptions {
	return pgx.TxOptions{BeginQuery: fmt.Sprintf("BEGIN; SET LOCAL idle_in_transaction_session_timeout = %d", (limit + time.Second).Milliseconds())}
}

// prune never touches a letter that is still parked.
func (o *Ops) prune(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	letters, err := o.queries.PruneLetters(ctx, store.PruneLettersParams{Retention: o.settings.ParkingRetention, MaxRows: pruneBatch})
	if err != nil {
		return false, err
	}
	entries, err := o.queries.PruneAudit(ctx, store.PruneAuditParams{Retention: o.settings.AuditRetention, MaxRows: pruneBatch})
	return max(letters, entries) == pruneBatch, err
}
