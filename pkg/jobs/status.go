package jobs

import (
	"context"

	"github.com/google/uuid"

	"example.com/orderflow/pkg/jobs/internal/inspect"
	"example.com/orderflow/pkg/jobs/internal/store"
)

// Status is one job's state, with its attempts so far.
type Status struct {
	State     State
	Attempts  int
	LastError string
}

// Find returns the status of those of the jobs that are still remembered.
func (r *Runner) Find(ctx context.Context, ids ...uuid.UUID) (map[uuid.UUID]Status, error) {
	rows, err := r.queries.FindJobs(ctx, store.FindJobsParams{Ids: ids, MaxRows: int32(len(ids))})
	found := make(map[uuid.UUID]Status, len(rows))
	for _, row := range rows {
		found[row.ID] = Status{State: State(inspect.PublicState(row.State, row.Standing)), Attempts: int(row.Attempts), LastError: row.LastError}
	}
	return found, err
}
