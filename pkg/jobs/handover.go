package jobs

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
)

// A job that is due now need not wait for a claim. If its worker in this process has a free slot and no backlog, the commit
// that adds the job also writes its lease and its ledger row, and the job starts as soon as that commit has answered.

// commitPatience is how long a slot waits for that commit. After a later one, the lease is left to run out, as after a crash.
const commitPatience = leaseTime / 2

// crews has the crew that is running for each bus, by the bus's listeners.
var crews sync.Map

// takeHandovers lets transactions on the crew's bus hand jobs over, until ctx ends.
func (c *crew) takeHandovers(ctx context.Context) {
	c.running = ctx
	crews.Store(c.db.Listeners, c)
	context.AfterFunc(ctx, func() { crews.CompareAndDelete(c.db.Listeners, c) })
}

// localWorker returns nil if this process is not running jobs of the kind.
func localWorker(tx *transaction.Tx, kind string) *worker {
	if c, found := crews.Load(tx.Listeners()); found {
		return c.(*crew).workers[kind]
	}
	return nil
}

// announceDue has the commit start the job, or else wake its worker.
func (a addition) announceDue(tx *transaction.Tx) {
	var handedOver atomic.Bool
	w := localWorker(tx, a.Kind)
	if w != nil && a.isHeldBack() {
		tx.OfferSubstitute(func(bool) (*pgx.QueuedQuery, func(bool)) { return w.reserve(a.AddParams, &handedOver) })
	}
	tx.OnCommit(func() {
		if handedOver.Load() {
			return
		}
		if w != nil {
			w.slots.NoteDue() // so that no later job is handed over ahead of it
		}
		if w != nil && w.pauses.holdsAll(a.Destination) {
			return // a claim would only read past all of that destination's jobs, and the clock finds this one
		}
		tx.Listeners().Tell(dueTopic + a.Kind)
	})
}

// reserve takes a slot for a job that is about to commit, and returns the statement that adds and claims it.
func (w *worker) reserve(row store.AddParams, handedOver *atomic.Bool) (*pgx.QueuedQuery, func(committed bool)) {
	needsGate := w.options.limits().Any() || w.hasQueued.Load()
	if needsGate || w.pauses.isTroubled(row.Destination) || w.running.Err() != nil {
		return nil, nil
	}
	l := &lease{job: row.FirstAttempt(), worker: w, claimed: time.Now(), started: func() {}}
	outcome := make(chan bool, 1)
	if !w.slots.TryGo(l.slot(), func() { w.runIfClaimed(l, outcome) }) {
		return nil, nil
	}
	var claimed bool
	return store.AddAndClaim(row, leaseTime, &claimed), func(committed bool) {
		handedOver.Store(committed && claimed)
		outcome <- committed && claimed
	}
}

func (w *worker) runIfClaimed(l *lease, outcome <-chan bool) {
	waiting, stop := loop.Linger(w.running, w.grace)
	defer stop()
	select {
	case claimed := <-outcome:
		if claimed {
			w.run(w.running, l)
		}
	case <-waiting.Done():
	case <-time.After(commitPatience):
	}
}
