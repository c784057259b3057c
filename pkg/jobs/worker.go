package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/lanes"
	"example.com/orderflow/pkg/jobs/internal/slots"
	"example.com/orderflow/pkg/loop"
)

// gatherTime lets a worker with few free slots claim for several at once.
const gatherTime = 10 * time.Millisecond

// worker runs the jobs of one kind. Where the relay holds row locks while it publishes, a job takes a lease,
// because its call may last far longer than a transaction should.
type worker struct {
	*workerSet
	registration
	log     *slog.Logger
	slots   *slots.Slots
	lanes   *lanes.Scheduler
	acquire transaction.Acquire

	// hasFollowers is what the clock last saw.
	hasFollowers atomic.Bool
	// nextTurn wakes the worker for a lane that it has put off for less time than the clock would notice.
	nextTurn *time.Timer
}

func (w *worker) step(ctx context.Context) (more bool, err error) {
	w.slots.Gather(ctx, gatherTime)
	claim, err := w.startDue(ctx)
	w.slots.Claimed(err != nil || claim.LeftSome)
	if 0 < claim.NextTurn && claim.NextTurn < pollEvery {
		w.nextTurn.Reset(claim.NextTurn)
		w.rescheduled.Notify()
	}
	return claim.More, err
}

// startDue claims as many due jobs as there is room for, and starts each.
func (w *worker) startDue(ctx context.Context) (lanes.Claim, error) {
	if ctx.Err() != nil {
		return lanes.Claim{}, nil
	}
	// A claim is not cut off by a shutdown, which could leave jobs leased with nobody to run them.
	claiming, stop := loop.Linger(ctx, w.grace)
	defer stop()
	claiming, cancel := context.WithTimeout(claiming, queryTimeout)
	defer cancel()
	began := time.Now()
	claim, err := w.lanes.Claim(claiming, w.connections.own) // commits the leases and the ledger rows, before any call
	if err != nil {
		return claim, fmt.Errorf("claim %s jobs: %w", w.name, err)
	}

	var starting sync.WaitGroup
	for _, job := range claim.Jobs {
		starting.Add(1)
		l := &lease{job: job, worker: w, claimed: began, started: sync.OnceFunc(starting.Done)}
		w.slots.Go(l.slot(), func() { w.run(ctx, l) })
	}
	if w.options.Rate.Count == 0 || len(claim.Jobs) == 0 {
		return claim, nil
	}
	starting.Wait()
	return claim, w.lanes.Confirm(claiming, w.connections.queries, claim)
}

// run is the work of one slot.
func (w *worker) run(ctx context.Context, l *lease) {
	w.attempt(ctx, l)
	if w.options.AtOnce > 0 {
		w.wakeGroup(l.job.Destination)
	}
	if w.hasFollowers.Load() {
		w.mayRelease.Notify()
	}
}

// wakeGroup tells the kinds that share its AtOnce, in no fixed order, that a destination has room again.
func (w *worker) wakeGroup(destination string) {
	for _, other := range w.workers {
		if other.lanes.Group != w.lanes.Group {
			continue
		}
		if isDefault := destination == w.name; isDefault {
			other.lanes.Freed(other.name)
		} else {
			other.lanes.Freed(destination)
		}
		other.wake.Notify()
	}
}
