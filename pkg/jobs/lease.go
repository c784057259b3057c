package jobs

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
)

const (
	// leaseTime is how long a job stays with a process that has fallen silent.
	leaseTime  = 20 * time.Second
	renewEvery = leaseTime / 4
	// queryTimeout bounds each of the library's own transactions.
	queryTimeout = 10 * time.Second
	// codeLeaseLost is the SQLSTATE of messaging_refuse_lost_lease.
	codeLeaseLost = "OF001"
)

// lease is one attempt's hold on its job. Every write names the attempt, so one that was presumed dead and
// comes back changes nothing.
type lease struct {
	job     store.ClaimRow
	options Options
	bus     *messaging.Bus
	queries *store.Queries
	claimed time.Time
	// ended is set once the attempt's end has committed.
	ended atomic.Bool
	// finishing is the context of the latest Finish. It ends when that does, with its error as the cause.
	finishing atomic.Pointer[context.Context]
}

// age is how long ago the job was first due.
func (l *lease) age() time.Duration {
	return time.Duration(l.job.AgeSeconds*float64(time.Second)) + time.Since(l.claimed)
}

// keep renews the lease until ctx ends, and calls lost if another attempt has the job.
func (l *lease) keep(ctx context.Context, lost context.CancelCauseFunc) {
	for loop.Sleep(ctx, renewEvery) {
		if err := l.renew(ctx, nil); errors.Is(err, ErrLeaseLost) && !l.ended.Load() {
			lost(err)
		}
	}
}

func (l *lease) renew(ctx context.Context, progress *string) error {
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	renewed, err := l.queries.Renew(ctx, store.RenewParams{
		ID: l.job.ID, Attempt: l.job.Attempts, Lease: leaseTime, Progress: progress,
	})
	if err == nil && renewed == 0 {
		return ErrLeaseLost
	}
	return err
}

// finish ends the attempt as done.
func (l *lease) finish(ctx context.Context, with func(messaging.Tx) error) (err error) {
	ctx, finished := context.WithCancelCause(ctx)
	defer func() { finished(err) }()
	l.finishing.Store(&ctx)
	if err := l.end(ctx, judge(l.job, l.options, 0, nil), with); err != nil {
		return Unknown(err) // the call has been made, and nothing records it
	}
	return nil
}

// awaitFinish waits for a Finish that is under way, and returns the error of one that has not committed.
func (l *lease) awaitFinish(ctx context.Context) error {
	finishing := l.finishing.Load()
	if finishing == nil {
		return nil
	}
	select {
	case <-ctx.Done():
	case <-(*finishing).Done():
	}
	if l.ended.Load() {
		return nil
	}
	return Unknown(cmp.Or(context.Cause(*finishing), ctx.Err()))
}

// end commits the attempt's ending, together with whatever with writes. It waits out a database that is away,
// for as long as ctx lasts: giving up would mean making the call again.
func (l *lease) end(ctx context.Context, e ending, with func(messaging.Tx) error) error {
	for waits := loop.Backoff(); ; {
		err := l.tryToEnd(ctx, e, with)
		if err == nil {
			l.ended.Store(true)
			return nil
		}
		if !postgres.Unavailable(err) || !loop.Sleep(ctx, waits.NextBackOff()) {
			return err
		}
	}
}

func (l *lease) tryToEnd(ctx context.Context, e ending, with func(messaging.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, max(queryTimeout, l.options.Timeout))
	defer cancel()
	err := l.bus.InSharedTx(ctx, func(tx messaging.Tx) error {
		// The user's rows are locked before the job's, as in a handler that cancels it.
		if with != nil {
			if err := with(tx); err != nil {
				return err
			}
		}
		queries := store.New(tx.Deferred())
		if err := l.tellDestination(ctx, queries, e); err != nil {
			return err
		}
		return queries.EndAttempt(ctx, e.EndAttemptParams)
	})
	if postgres.HasCode(err, codeLeaseLost) {
		return ErrLeaseLost
	}
	return err
}

func (l *lease) tellDestination(ctx context.Context, queries *store.Queries, e ending) error {
	switch {
	case e.pause:
		return queries.Pause(ctx, store.PauseParams{Destination: l.job.Destination, Reason: e.Error})
	case e.resume:
		return queries.Resume(ctx, l.job.Destination)
	}
	return nil
}
