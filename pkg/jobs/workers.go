package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/lanes"
	"example.com/orderflow/pkg/jobs/internal/slots"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
)

// workerSet is the workers of one Run, and what they share.
type workerSet struct {
	bus         *messaging.Bus
	workers     map[string]*worker
	db          *transaction.DB
	connections *connections
	leases      *leases
	line        *guard.Line
	attempts    *prometheus.CounterVec
	grace       time.Duration
	// rescheduled tells the clock that a job has a new due time.
	rescheduled loop.Signal
	// sweeps and swept say when the clock looks for jobs that fell due long ago.
	sweeps postgres.Sweeps
	swept  time.Time
	// mayRelease starts a look for jobs that have nothing left to follow.
	mayRelease loop.Signal
	// running is the context of Run, for the jobs that get a head start.
	running context.Context
}

func (r *Runner) newWorkerSet(connections *connections) *workerSet {
	c := &workerSet{
		bus:         r.bus,
		workers:     map[string]*worker{},
		db:          r.db,
		connections: connections,
		leases:      &leases{queries: store.New(postgres.ReadCommitted{Pool: connections.renewals, ByIndex: true}), held: map[*lease]bool{}},
		line:        r.bus.Wiring().Gate.NewLine(),
		attempts:    r.attempts,
		grace:       r.config.Grace,
		rescheduled: r.rescheduled,
		mayRelease:  loop.NewSignal(),
	}
	for name, kind := range r.kinds {
		w := &worker{
			workerSet:    c,
			registration: kind,
			log:          r.config.Logger.With("job_kind", name),
			slots:        slots.New(kind.options.Workers, kind.options.PerDestination, name, kind.wake.Notify),
			acquire:      connections.forKind(),
			nextTurn:     time.AfterFunc(lanes.Forever, kind.wake.Notify),
		}
		w.lanes = &lanes.Scheduler{Kind: name, Limits: kind.options.limits(name), Lease: leaseTime, Slots: w.slots}
		c.workers[name] = w
	}
	return c
}

// runDue takes each step that Run has a loop for, and waits for the attempts. It reports whether anything happened.
func (c *workerSet) runDue(ctx context.Context) (progressed bool, err error) {
	if _, err := c.look(ctx, lanes.Forever); err != nil {
		return false, err
	}
	if c.mayRelease.Take() {
		_, err = c.releaseFollowers(ctx)
	}
	for _, w := range c.workers {
		if w.wake.Take() {
			claim, failure := w.startDue(ctx)
			w.slots.Wait()
			progressed, err = progressed || claim.More || claim.NextTurn > 0 || len(claim.Jobs) > 0, errors.Join(err, failure)
		}
	}
	return c.rescheduled.Take() || progressed, err
}
