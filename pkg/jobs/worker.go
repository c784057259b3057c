package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/gate"
	"example.com/orderflow/pkg/jobs/internal/slots"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
)

// gatherTime lets a worker with few free slots claim for several at once.
const gatherTime = 10 * time.Millisecond

// worker runs the jobs of one kind. Where the relay holds row locks while it publishes, a job takes a lease,
// because its call may last far longer than a transaction should.
type worker struct {
	*crew
	registration
	log     *slog.Logger
	slots   *slots.Slots
	acquire transaction.Acquire
	// These are what the clock last saw. A kind that an operator has paused counts as having queued jobs.
	hasQueued, hasFollowers atomic.Bool
	// nextStart wakes the worker when its rate has room again.
	nextStart *time.Timer
}

func (w *worker) step(ctx context.Context) (more bool, err error) {
	w.slots.Gather(ctx, gatherTime)
	claim, err := w.startDue(ctx)
	w.slots.Claimed(err == nil && !claim.More)
	if claim.NextStart > 0 {
		if w.nextStart != nil {
			w.nextStart.Stop()
		}
		w.nextStart = time.AfterFunc(claim.NextStart, w.wake.Notify)
	}
	return claim.More, err
}

// startDue claims as many due jobs as there is room for, and starts each.
func (w *worker) startDue(ctx context.Context) (gate.Claim, error) {
	room := w.slots.Room()
	if room.Jobs == 0 || ctx.Err() != nil {
		return gate.Claim{}, nil // until an attempt ends
	}
	// A claim is not cut off by a shutdown, which could leave jobs leased with nobody to run them.
	claiming, stop := loop.Linger(ctx, w.grace)
	defer stop()

	began := time.Now()
	claim, err := w.claim(claiming, room) // commits the leases and the ledger rows, before any call
	if err != nil {
		return claim, fmt.Errorf("claim %s jobs: %w", w.name, err)
	}
	var starting sync.WaitGroup
	for _, job := range claim.Jobs {
		starting.Add(1)
		l := &lease{job: job, worker: w, claimed: began, started: sync.OnceFunc(starting.Done)}
		w.slots.Go(l.slot(), func() { w.run(ctx, l) })
		claim.More = claim.More || len(job.Args) > slots.SmallBytes
	}
	if w.options.Rate.Count == 0 || len(claim.Jobs) == 0 {
		return claim, nil
	}
	starting.Wait()
	confirming, cancel := context.WithTimeout(claiming, queryTimeout)
	defer cancel()
	return claim, w.options.limits().Confirm(confirming, w.connections.queries, claim)
}

func (w *worker) claim(ctx context.Context, room slots.Room) (gate.Claim, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	params := w.claimOf(room)
	if w.needsGate() {
		return w.options.limits().Claim(ctx, w.connections.ownDB, params)
	}
	claimed, err := w.connections.queries.Claim(ctx, params)
	return gate.Claim{Jobs: claimed, More: len(claimed) == room.Jobs}, err
}

func (w *worker) claimOf(room slots.Room) store.ClaimParams {
	return store.ClaimParams{
		Kind: w.name, MaxRows: int32(room.Jobs), Room: int32(room.Jobs), FreeBytes: int64(room.Bytes), SmallBytes: slots.SmallBytes,
		Saturated: room.Saturated, RunningHere: w.slots.Running(), Lease: leaseTime,
	}
}

func (w *worker) needsGate() bool { return w.options.limits().Any() || w.hasQueued.Load() }

// run is the work of one slot.
func (w *worker) run(ctx context.Context, l *lease) {
	w.attempt(ctx, l)
	if w.options.AtOnce > 0 {
		w.wake.Notify()
	}
	if w.hasFollowers.Load() {
		w.mayRelease.Notify()
	}
}
