package jobs

import (
	"bytes"
	"cmp"
	"context"

	"github.com/google/uuid"

	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/messaging"
)

// erase scrubs the aggregates' jobs. Those that have not ended still run, with what is left of their arguments.
func erase(ctx context.Context, tx messaging.Tx, e messaging.Erasure) (changed int64, err error) {
	queries := store.New(tx.Deferred())
	for _, aggregateID := range e.AggregateIDs {
		rows, err := queries.LockJobsOf(ctx, aggregateID)
		if err != nil {
			return 0, err
		}
		for _, row := range rows {
			rewritten, err := eraseJob(ctx, queries, e, row)
			if err := cmp.Or(err, eraseAttempts(ctx, queries, e, row.ID)); err != nil {
				return 0, err
			}
			if rewritten {
				changed++
			}
		}
	}
	return changed, nil
}

func eraseJob(ctx context.Context, queries *store.Queries, e messaging.Erasure, row store.LockJobsOfRow) (bool, error) {
	clean := store.RewriteJobParams{
		ID:        row.ID,
		Args:      e.Scrub(row.Args),
		Headers:   string(e.Scrub([]byte(row.Headers))),
		LastError: string(e.Scrub([]byte(row.LastError))),
		Progress:  string(e.Scrub([]byte(row.Progress))),
	}
	sameText := clean.Headers == row.Headers && clean.LastError == row.LastError && clean.Progress == row.Progress
	if sameText && bytes.Equal(clean.Args, row.Args) {
		return false, nil
	}
	return true, queries.RewriteJob(ctx, clean)
}

func eraseAttempts(ctx context.Context, queries *store.Queries, e messaging.Erasure, job uuid.UUID) error {
	rows, err := queries.ListAttemptErrors(ctx, job)
	for _, row := range rows {
		if clean := string(e.Scrub([]byte(row.Error))); clean != row.Error {
			err = cmp.Or(err, queries.RewriteAttemptError(ctx, store.RewriteAttemptErrorParams{JobID: job, Attempt: row.Attempt, Error: clean}))
		}
	}
	return err
}
