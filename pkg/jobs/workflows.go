package jobs

import (
	"context"

	"github.com/google/uuid"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/jobs/internal/store"
)

// This is what workflows do to the jobs of their calls. wiring.Jobs describes each method.

func (part) Withdraw(ctx context.Context, tx *wiring.Tx, job uuid.UUID) (inTime bool, err error) {
	cancelled, err := store.New(tx.Own()).Withdraw(ctx, job)
	return len(cancelled) > 0, err
}

func (part) GiveToReview(ctx context.Context, tx *wiring.Tx, job uuid.UUID, stillWaits bool) error {
	params := store.GiveToReviewParams{ID: job, Workflow: "review"}
	if stillWaits {
		params.Workflow = "waits"
	}
	return store.New(tx.Own()).GiveToReview(ctx, params)
}

func (part) EndWithReview(ctx context.Context, tx *wiring.Tx, job uuid.UUID, why string) error {
	return store.New(tx.Own()).EndWithReview(ctx, store.EndWithReviewParams{ID: job, Why: text.Bounded(why, maxError)})
}

// OnlySchedules reports whether the options only say when and where a job runs, and leave its identity alone. A workflow's
// call takes no others.
func OnlySchedules(options ...Option) bool {
	var a addition
	for _, option := range options {
		option(&a)
	}
	return !a.hasKey && !a.hasID && a.isHeldBack()
}
