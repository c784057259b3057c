package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/inspect"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

// Cancellation is the result of [Cancel].
type Cancellation int

const (
	// NotFound means that no job has the key.
	NotFound Cancellation = iota
	// Cancelled means that the job has had no effect, and never will. Its key can be added again.
	Cancelled
	// TooLate means that an attempt may have had an effect. The job runs to its end, or its result would be lost.
	TooLate
)

// Cancel cancels the job of T's kind that has the key, if tx commits. It also cancels a job that [Replace] has
// added to follow that one.
func Cancel[T Job](ctx context.Context, tx messaging.Tx, key string) (Cancellation, error) {
	var job T
	if err := store.New(tx.Deferred()).CancelFollower(ctx, store.CancelFollowerParams{Kind: job.JobKind(), Key: key}); err != nil {
		return NotFound, err
	}
	for {
		result, err := store.New(tx).Cancel(ctx, store.CancelParams{Kind: job.JobKind(), Key: key})
		switch {
		case err != nil:
			return NotFound, fmt.Errorf("cancel a %s job: %w", job.JobKind(), err)
		case result.Cancelled:
			return Cancelled, nil
		case result.Changed:
			// Another transaction has just claimed or cancelled it, and may have added it again. Only a new statement sees that.
		case result.Found:
			return TooLate, nil
		default:
			return NotFound, nil
		}
	}
}

// Settle ends the job of T's kind that has the key, if it is parked, because its problem has been dealt with in another way.
// Its trace says "skipped" and why, as after [Attempt.Skip].
func Settle[T Job](ctx context.Context, tx messaging.Tx, key, why string) error {
	var job T
	why = text.Bounded(cmp.Or(why, "it was settled in another way"), maxError)
	return store.New(tx.Deferred()).SettleParked(ctx, store.SettleParkedParams{Kind: job.JobKind(), Key: key, Why: why})
}

// ErrCancelled is the cause that a kind's Parked function receives when an operator cancels or discards a job that is not parked.
var ErrCancelled = errors.New("cancelled by an operator")

// Abandoned is a job that an operator is cancelling or discarding.
type Abandoned struct{ ID, Kind, AggregateID string }

// OnAbandoned has f called in the transaction in which an operator ends any job, even one of a kind that this program does
// not handle. If f fails, the job stays. Call it before Run.
func (r *Runner) OnAbandoned(f func(context.Context, messaging.Tx, Abandoned) error) {
	r.onAbandoned = append(r.onAbandoned, f)
}

// errDryRun rolls a cancelling back.
var errDryRun = errors.New("a dry run")

// giveUp is an operator's cancel or discard. The service is told in the same transaction, because it may be waiting for the
// job to end one way or the other.
func (r *Runner) giveUp(ctx context.Context, how inspect.GivingUp) (changed int64, err error) {
	err = r.db.Run(ctx, transaction.Options{}, func(handle *transaction.Handle) error {
		queries := store.New(handle)
		if how.Discard {
			if _, err := queries.LockIfStuck(ctx, store.LockIfStuckParams{ID: how.ID, UnknownKinds: how.UnknownKinds}); err != nil {
				return err
			}
		}
		job, err := queries.LockUnlessRunning(ctx, how.ID)
		if err != nil {
			return err
		}
		if err := queries.CancelByID(ctx, store.CancelByIDParams{ID: how.ID, Discard: how.Discard}); err != nil {
			return err
		}
		if err := r.tellOfCancelling(ctx, r.bus.Wrap(handle), job); err != nil || !how.DryRun {
			return err
		}
		return errDryRun
	})
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return 0, nil
	case errors.Is(err, errDryRun):
		return 1, nil
	}
	return 1, err
}

func (r *Runner) tellOfCancelling(ctx context.Context, tx messaging.Tx, job store.LockUnlessRunningRow) error {
	kind, isHandled := r.kinds[job.Kind]
	l := &lease{worker: &worker{registration: kind}, job: store.ClaimRow{
		ID: job.ID, Key: job.Key, Args: job.Args, Attempts: job.Attempts, Unknown: job.Unknown, Progress: job.Progress,
		AggregateID: job.AggregateID, AggregateOwner: job.AggregateOwner, CorrelationID: job.CorrelationID, CausationID: job.CausationID,
		Traceparent: job.Traceparent, Tracestate: job.Tracestate, Headers: job.Headers,
	}}
	err := guard.Run(withOrigin(ctx, l), func(ctx context.Context) error {
		for _, tell := range r.onAbandoned {
			if err := tell(ctx, tx, Abandoned{ID: job.ID.String(), Kind: job.Kind, AggregateID: job.AggregateID}); err != nil {
				return err
			}
		}
		if wasTold := State(job.State) == Parked; wasTold || !isHandled {
			return nil
		}
		if bound, _ := kind.kind.bind(l); bound.parked != nil { // a job that does not decode can still be cancelled
			return bound.parked(ctx, tx, ErrCancelled)
		}
		return nil
	})
	if err != nil && !postgres.Unavailable(err) {
		return web.Refuse(http.StatusConflict, "The job cannot be cancelled: %s.", text.Bounded(err.Error(), maxError))
	}
	return err
}
