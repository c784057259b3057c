package guard

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// A handler or a job can end the whole process, as by overflowing its stack. Three deaths in a row find the culprit:
//
//  1. After the first, all that the process held runs again, and is noted in the database while it runs. For a job, that note is its lease.
//  2. After the second, the work whose notes are left is suspect. Each suspect is noted as running alone, and does.
//  3. After the third, the one that was running alone has failed an attempt.

const (
	// DeathsToSuspect is how many deaths in a row make a suspect of the work that they interrupted.
	DeathsToSuspect = 2

	wholeProcess = math.MaxInt32
	// A job may run for hours. So a suspect waits this long at most for other work to end, and then keeps new work
	// out for as long again. After that it is only sure to be the one suspect in its line.
	exclusiveTime = 5 * time.Second
	// crowdedTime is how long suspects do not wait for other work, after one has waited in vain.
	crowdedTime = time.Minute
	noteTimeout = 10 * time.Second
)

// ErrCulprit is the failure of a suspect that the process did not outlive.
var ErrCulprit = errors.New("the process ended while this was running by itself")

// Gate admits all the handlers and jobs of one bus.
type Gate struct {
	running *semaphore.Weighted
	// crowdedUntil is in Unix nanoseconds.
	crowdedUntil atomic.Int64
}

// NewGate returns a gate with nothing running.
func NewGate() *Gate { return &Gate{running: semaphore.NewWeighted(wholeProcess)} }

// Line is a way through the gate in which suspects take turns. Handlers and jobs each have one, so that no message
// waits for a long job's turn to end.
type Line struct {
	gate *Gate
	turn *semaphore.Weighted
}

// NewLine returns an empty line.
func (g *Gate) NewLine() *Line { return &Line{gate: g, turn: semaphore.NewWeighted(1)} }

// Enter waits until the work may run, and then calls note, unless that is nil. If it returns no error, call leave once the work has ended.
func (l *Line) Enter(ctx context.Context, suspect bool, note func(context.Context) error) (leave func(), err error) {
	if leave, err = l.await(ctx, suspect); err != nil || note == nil {
		return leave, err
	}
	ctx, cancel := context.WithTimeout(ctx, noteTimeout)
	defer cancel()
	if err := note(ctx); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

func (l *Line) await(ctx context.Context, suspect bool) (leave func(), err error) {
	if !suspect {
		return func() { l.gate.running.Release(1) }, l.gate.running.Acquire(ctx, 1)
	}
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	reopen := l.gate.shut(ctx)
	timer := time.AfterFunc(exclusiveTime, reopen)
	return func() {
		timer.Stop()
		reopen()
		l.turn.Release(1)
	}, nil
}

// shut keeps other work out if it can. reopen may be called more than once.
func (g *Gate) shut(ctx context.Context) (reopen func()) {
	reopen = sync.OnceFunc(func() { g.running.Release(wholeProcess) })
	if g.running.TryAcquire(wholeProcess) {
		return reopen
	}
	if crowded := time.Now().UnixNano() < g.crowdedUntil.Load(); crowded {
		return func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, exclusiveTime)
	defer cancel()
	if g.running.Acquire(ctx, wholeProcess) != nil {
		g.crowdedUntil.Store(time.Now().Add(crowdedTime).UnixNano())
		return func() {}
	}
	return reopen
}
