package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/retry"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
)

const (
	// codeLeaseLost is the SQLSTATE of messaging_refuse_lost_lease.
	codeLeaseLost = "OF001"
	// shortestFinish keeps a timeout that was chosen for the call from failing its record.
	shortestFinish = 20 * time.Second
)

// userCode is a function of the user's that commits with an attempt's ending.
type userCode func(context.Context, messaging.Tx) error

// finish ends the attempt as done, in one transaction with what f writes.
func (l *lease) finish(ctx context.Context, e ending, f func(messaging.Tx) error) (err error) {
	// The call has been made, so it is recorded even if the attempt's time is up.
	ctx, finished := context.WithCancelCause(context.WithoutCancel(ctx))
	defer func() { finished(err) }()
	defer context.AfterFunc(l.recording, func() { finished(errShutdown) })()
	l.finishing.Store(&ctx)

	var with userCode
	if f != nil {
		with = func(_ context.Context, tx messaging.Tx) error { return f(tx) }
	}
	if err := l.end(ctx, e, with); err != nil {
		return Unknown(err) // the call has been made, and nothing records it
	}
	return nil
}

// awaitFinish waits for a Finish that is under way, and returns the error of one that has not committed.
func (l *lease) awaitFinish() error {
	finishing := l.finishing.Load()
	if finishing == nil {
		return nil
	}
	<-(*finishing).Done()
	if l.ended.Load() {
		return nil
	}
	return Unknown(context.Cause(*finishing))
}

// park ends the attempt in one commit with the kind's Parked function, or without it if that fails.
func (l *lease) park(ctx context.Context, e ending, parked userCode) error {
	err := l.end(ctx, e, parked)
	if err == nil || errors.Is(err, ErrLeaseLost) || ctx.Err() != nil {
		return err
	}
	e.Error = text.Bounded(fmt.Sprintf("%s; then its Parked function failed: %v", e.Error, err), maxError)
	return l.end(ctx, e, nil)
}

// end commits the attempt's ending, together with whatever with writes. It waits out an outage or someone else's lock
// for as long as ctx lasts: giving up would mean making the call again.
func (l *lease) end(ctx context.Context, e ending, with userCode) error {
	waits := retry.Reconnecting()
	for suspect := false; ; suspect = true {
		err := l.tryToEnd(ctx, e, with, suspect)
		switch blame := transaction.BlameOf(err); {
		case err == nil:
			l.ended.Store(true)
			return nil
		case postgres.HasCode(err, codeLeaseLost):
			return ErrLeaseLost
		case blame == transaction.BlameCode:
			return err
		case blame == transaction.BlameUnknown && ctx.Err() == nil: // the next run has a probe
		case !loop.Sleep(ctx, waits.NextBackOff()):
			return err
		}
	}
}

func (l *lease) tryToEnd(ctx context.Context, e ending, with userCode, suspect bool) error {
	if with == nil {
		return l.endAlone(ctx, e)
	}
	service := l.worker.bus.Wiring()
	// The ending goes first, so that no role or setting which the user's code takes can get in its way.
	steps := func(ctx context.Context, handle *transaction.Handle) error {
		tx := l.worker.bus.Wrap(handle)
		if State(e.State) == Done { // a job can be parked many times, each with its own effects
			tx.Wiring().Origin, tx.Wiring().Finishes = lineage.OriginOfJob(l.job.ID), l.identity()
		}
		if err := store.New(handle.Own()).EndAttempt(ctx, e.EndAttemptParams); err != nil {
			return err
		}
		return service.Around(ctx, l.work(wiring.FinishWork), tx.Wiring(), func(ctx context.Context) error { return with(ctx, tx) })
	}
	timeout := l.worker.options.Timeout
	if State(e.State) == Done {
		timeout = max(timeout, shortestFinish)
	}
	if mayTakeARole := service.Middleware != nil; l.worker.options.SharedTx && !suspect && !mayTakeARole {
		return l.endShared(ctx, timeout, steps)
	}
	supervision := transaction.Supervision{
		Timeout: timeout, Probe: suspect, Acquire: l.worker.acquire, Outlive: l.calling,
	}
	return l.worker.db.Supervise(ctx, supervision, func(tx *transaction.Supervised) error { return tx.Call(ctx, steps) })
}

// endAlone runs no code of the user's, so it can always share a commit.
func (l *lease) endAlone(ctx context.Context, e ending) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err := l.worker.connections.ownDB.Run(ctx, transaction.Options{Shared: true}, func(handle *transaction.Handle) error {
		return store.New(handle.Own()).EndAttempt(ctx, e.EndAttemptParams)
	})
	return markOutage(err)
}

// endShared leaves a failure that could be the database's to a supervised run, which can tell.
func (l *lease) endShared(ctx context.Context, timeout time.Duration, steps func(context.Context, *transaction.Handle) error) error {
	ctx, cancel := guard.WithTimeout(ctx, timeout)
	defer cancel()
	err := guard.Run(ctx, func(ctx context.Context) error {
		options := transaction.Options{Shared: true, Timeout: timeout, Acquire: l.worker.acquire}
		return l.worker.db.Run(ctx, options, func(handle *transaction.Handle) error { return steps(ctx, handle) })
	})
	return markOutage(err)
}

// markOutage has end wait for a database that is away. Only a supervised transaction says so by itself.
func markOutage(err error) error {
	if postgres.Unavailable(err) {
		return transaction.Outage(err)
	}
	return err
}
