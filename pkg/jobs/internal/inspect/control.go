package inspect

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/web"
)

// List returns a page of the jobs that have not ended, in the order of their ids.
func (a Jobs) List(ctx context.Context, filter adminapi.JobFilter, paging web.Paging[uuid.UUID]) (list adminapi.JobList, err error) {
	params := store.ListJobsParams{
		Kind: filter.Kind, Standing: filter.State, Destination: filter.Destination, Key: filter.Key, After: paging.Cursor, MaxRows: paging.Fetch(),
	}
	for name, value := range filter.Headers {
		asStored := lineage.EncodeHeaders(map[string]string{name: value})
		params.Headers = append(params.Headers, strings.TrimSuffix(strings.TrimPrefix(asStored, "{"), "}"))
	}
	rows, err := a.Queries.ListJobs(ctx, params)
	if err != nil {
		return list, err
	}
	var ids []uuid.UUID
	for _, row := range rows {
		ids, list.Total = append(ids, row.ID), row.Total
	}
	found, err := a.find(ctx, store.FindJobsParams{Ids: ids, MaxRows: int32(len(ids))})
	byID := map[string]adminapi.Job{}
	for _, job := range found {
		byID[job.ID] = job
	}
	list.Page = web.NewPage(paging, rows, func(row store.ListJobsRow) (adminapi.Job, uuid.UUID) {
		job := byID[row.ID.String()]
		job.ID, job.State, job.Ledger = row.ID.String(), row.Standing, nil
		return job, row.ID
	})
	return list, err
}

// Retry gives a stuck job its attempts and its time afresh.
func (a Jobs) Retry(ctx context.Context, id uuid.UUID) (changed int64, err error) {
	defer a.Rescheduled()
	return a.Queries.Retry(ctx, id)
}

// Discard ends a stuck job and erases its arguments.
func (a Jobs) Discard(ctx context.Context, id uuid.UUID) (changed int64, err error) {
	unknown, err := unknownKinds(ctx, a.Queries)
	if err != nil {
		return 0, err
	}
	defer a.Rescheduled() // another job may follow it
	return a.GiveUp(ctx, GivingUp{ID: id, Discard: true, UnknownKinds: unknown})
}

// RunNow makes a job due. It still waits for its limits, and for a pause to end.
func (a Jobs) RunNow(ctx context.Context, id uuid.UUID) (changed int64, err error) {
	defer a.Rescheduled()
	if changed, err = a.Queries.RunNow(ctx, id); err != nil || changed > 0 {
		return changed, err
	}
	return a.Queries.Retry(ctx, id)
}

// Cancel ends a job that is not running.
func (a Jobs) Cancel(ctx context.Context, id uuid.UUID) (changed int64, err error) {
	defer a.Rescheduled() // another job may follow it
	return a.GiveUp(ctx, GivingUp{ID: id})
}

// Abort has whichever replica is running the job end its context, and park it.
func (a Jobs) Abort(ctx context.Context, id uuid.UUID) (changed int64, err error) {
	defer a.Rescheduled()
	return a.Queries.Abort(ctx, id)
}

// Pause keeps jobs from starting until Resume. Those that are running go on.
func (a Jobs) Pause(ctx context.Context, p adminapi.Pause) (changed int64, err error) {
	defer a.Rescheduled()
	return a.Queries.Hold(ctx, store.HoldParams{Kind: p.Kind, Destination: p.Destination, Actor: p.By, Reason: p.Reason})
}

// Resume undoes Pause.
func (a Jobs) Resume(ctx context.Context, p adminapi.Pause) (changed int64, err error) {
	defer a.Rescheduled()
	return a.Queries.EndHold(ctx, store.EndHoldParams{Kind: p.Kind, Destination: p.Destination})
}
