// Package loop runs background work as a blocking loop around one bounded step.
package loop

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"example.com/orderflow/internal/retry"
)

const (
	// A step that ran this long before failing was healthy, so its failure starts a new backoff.
	healthyRun = 10 * time.Second
)

// Job is a step that one process repeats. Unlike a job of package jobs, it is not stored, and does not survive a restart.
type Job struct {
	Name string
	// Log is told of failures. It defaults to slog.Default.
	Log *slog.Logger
	// Every is the rest after a step that found nothing more to do.
	Every time.Duration
	// Wake, if set, ends the rest early.
	Wake Signal
	// Step reports whether more work is waiting. With an error, true says that it got somewhere first,
	// so the backoff starts afresh.
	Step func(context.Context) (more bool, err error)
}

// Run repeats the step until ctx ends. After a failure it backs off, and ignores Wake meanwhile:
// otherwise steady traffic would turn an outage into a busy loop.
func (j Job) Run(ctx context.Context) {
	waits := retry.Reconnecting()
	for ctx.Err() == nil {
		began := time.Now()
		more, err := j.Step(ctx)
		if err == nil || more || time.Since(began) > healthyRun {
			waits.Reset()
		}
		switch {
		case ctx.Err() != nil:
		case err != nil:
			cmp.Or(j.Log, slog.Default()).WarnContext(ctx, j.Name+" failed; trying again", "error", err)
			Sleep(ctx, waits.NextBackOff())
		case !more:
			select {
			case <-ctx.Done():
			case <-j.Wake:
			case <-time.After(j.Every):
			}
		}
	}
}

// Sleep waits for d and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Linger returns a context that ends grace after ctx does, for work that should finish during a shutdown.
func Linger(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return lingering, func() { stop(); cancel() }
}

// Signal wakes a Job. One notice is kept while the job is busy, so none is missed.
type Signal chan struct{}

// NewSignal returns a Signal that has not been notified.
func NewSignal() Signal { return make(Signal, 1) }

// Notify never blocks.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Take reports whether there is a notice, and removes it. It never blocks.
func (s Signal) Take() bool {
	select {
	case <-s:
		return true
	default:
		return false
	}
}
