package jobs

import (
	"cmp"
	"context"
	"fmt"

	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/messaging"
)

// A job may follow another: one that has started under the same key, or an earlier run of its schedule. No claim sees it
// until that job has ended or is parked.

const followersBatch = 500

// replace gives the job of the key new arguments. It tries each case in turn, and starts again if another transaction has
// changed that job in between.
func (a addition) replace(ctx context.Context, tx messaging.Tx) (Addition, error) {
	queries := store.New(tx)
	for {
		if madeBefore, err := queries.HasJob(ctx, a.ID); err != nil || madeBefore {
			return Duplicate, err
		}
		changed, err := queries.ReplaceUnstarted(ctx, store.ReplaceUnstartedParams{
			Kind: a.Kind, Key: a.Key, Destination: a.Destination, Args: a.Args, Priority: a.Priority, Delay: a.Delay, NotBefore: a.NotBefore,
			AggregateID: a.AggregateID, AggregateOwner: a.AggregateOwner, CorrelationID: a.CorrelationID, CausationID: a.CausationID,
			Traceparent: a.Traceparent, Tracestate: a.Tracestate, Headers: a.Headers,
		})
		if err != nil || changed > 0 {
			return Replaced, err
		}
		if err := queries.VacateKey(ctx, store.VacateKeyParams{Kind: a.Kind, Key: a.Key}); err != nil {
			return 0, err
		}
		if added, err := queries.Add(ctx, a.AddParams); err != nil || added > 0 {
			return Added, err
		}
		if added, err := queries.AddFollower(ctx, store.AddFollowerParams(a.AddParams)); err != nil || added > 0 {
			announce(tx, wiring.Job{})
			return Added, err
		}
	}
}

// releaseFollowers lets go the jobs that have nothing left to follow.
func (c *workerSet) releaseFollowers(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var freed []store.ListFreedFollowersRow
	var runs int64
	err = c.connections.ownDB.Run(ctx, transaction.Options{}, func(tx *transaction.Handle) (err error) {
		queries := store.New(tx.Own())
		if runs, err = startNextRuns(ctx, queries); err != nil {
			return err
		}
		freed, err = queries.ListFreedFollowers(ctx, followersBatch)
		for _, job := range freed {
			err = cmp.Or(err, queries.VacateKey(ctx, store.VacateKeyParams{Kind: job.Kind, Key: job.Key}), queries.TakeKey(ctx, job.ID))
		}
		return err
	})
	if err != nil {
		return false, fmt.Errorf("release jobs that follow others: %w", err)
	}
	if runs > 0 || len(freed) > 0 {
		c.rescheduled.Notify()
	}
	return len(freed) == followersBatch, nil
}

// startNextRuns takes a lock first, or two replicas could each start one run of the same schedule.
func startNextRuns(ctx context.Context, queries *store.Queries) (started int64, err error) {
	if err := queries.LockFollowing(ctx); err != nil {
		return 0, err
	}
	runs, err := queries.StartNextRuns(ctx)
	return int64(len(runs)), err
}
