package jobs

import (
	"context"
	"fmt"

	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/messaging"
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

// Cancel cancels the job of T's kind that has the key, if tx commits. To move a timer, cancel it and add it again.
func Cancel[T Job](ctx context.Context, tx messaging.Tx, key string) (Cancellation, error) {
	var job T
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
