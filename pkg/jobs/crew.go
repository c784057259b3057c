package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/slots"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
)

// crew is the workers of one Run, and what they share.
type crew struct {
	service     string
	workers     map[string]*worker
	db          *transaction.DB
	wrap        func(*transaction.Loan) messaging.Tx
	connections *connections
	leases      *leases
	pauses      *pauses
	line        *guard.Line
	attempts    *prometheus.CounterVec
	grace       time.Duration
	// rescheduled tells the clock that a job has a new due time.
	rescheduled loop.Signal
	// mayRelease starts a look for jobs that have nothing left to follow.
	mayRelease loop.Signal
	// running is the context of Run, for the jobs that get a head start.
	running context.Context
}

func (r *Runner) newCrew(connections *connections) *crew {
	c := &crew{
		service:     r.parts.Name,
		workers:     map[string]*worker{},
		db:          r.db,
		wrap:        r.parts.Wrap,
		connections: connections,
		leases:      &leases{queries: store.New(postgres.ReadCommitted{Pool: connections.renewals, ByIndex: true}), held: map[*lease]bool{}},
		pauses:      &pauses{db: connections.ownDB, wake: loop.NewSignal(), rescheduled: r.rescheduled, troubled: map[string]time.Time{}},
		line:        r.parts.Gate.NewLine(),
		attempts:    r.attempts,
		grace:       r.config.Grace,
		rescheduled: r.rescheduled,
		mayRelease:  loop.NewSignal(),
	}
	for name, kind := range r.kinds {
		c.workers[name] = &worker{
			crew:         c,
			registration: kind,
			log:          r.config.Logger.With("job_kind", name),
			slots:        slots.New(kind.options.Workers, kind.options.PerDestination, name, kind.wake.Notify),
			acquire:      connections.forKind(),
		}
	}
	return c
}

// runDue takes each step that Run has a loop for, and waits for the attempts. It reports whether anything happened.
func (c *crew) runDue(ctx context.Context) (progressed bool, err error) {
	if _, err := c.look(ctx); err != nil {
		return false, err
	}
	if c.mayRelease.Take() {
		_, err = c.releaseFollowers(ctx)
	}
	if c.pauses.wake.Take() {
		_, failure := c.pauses.step(ctx)
		err = errors.Join(err, failure)
	}
	for _, w := range c.workers {
		if w.wake.Take() {
			claim, failure := w.startDue(ctx)
			w.slots.Wait()
			progressed, err = progressed || claim.More || len(claim.Jobs) > 0, errors.Join(err, failure)
		}
	}
	return c.rescheduled.Take() || progressed, err
}
