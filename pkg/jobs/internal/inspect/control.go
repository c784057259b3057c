package inspect

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/google/uuid"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/web"
)

// list returns a page of the jobs that have not ended, in the order of their ids.
func (a Jobs) list(ctx context.Context, filter adminapi.JobFilter) (list adminapi.JobList, err error) {
	paging, err := endpoint.Paging(filter.Page, uuid.Nil, uuid.Parse)
	if err != nil {
		return list, err
	}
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

// steer has the runner look again after an action.
func steer[In any](a Jobs, ifUnchanged string, act func(context.Context, In) (changed int64, err error)) func(context.Context, In) (endpoint.None, error) {
	return func(ctx context.Context, in In) (endpoint.None, error) {
		defer a.Rescheduled()
		changed, err := act(ctx, in)
		return endpoint.Changed(changed, err, ifUnchanged)
	}
}

// retry gives a stuck job its attempts and its time afresh.
func (a Jobs) retry(ctx context.Context, job adminapi.ID) (changed int64, err error) {
	return a.Queries.Retry(ctx, job.UUID())
}

// discard ends a stuck job and erases its arguments.
func (a Jobs) discard(ctx context.Context, job adminapi.ID) (changed int64, err error) {
	unknown, err := unknownKinds(ctx, a.Queries)
	if err != nil {
		return 0, err
	}
	return a.GiveUp(ctx, GivingUp{ID: job.UUID(), Discard: true, UnknownKinds: unknown})
}

// runNow makes a job due. It still waits for its limits, and for a pause to end.
func (a Jobs) runNow(ctx context.Context, job adminapi.ID) (changed int64, err error) {
	if changed, err = a.Queries.RunNow(ctx, job.UUID()); err != nil || changed > 0 {
		return changed, err
	}
	return a.retry(ctx, job)
}

func (a Jobs) cancel(ctx context.Context, job adminapi.ID) (changed int64, err error) {
	return a.GiveUp(ctx, GivingUp{ID: job.UUID()})
}

func (a Jobs) tryCancelling(ctx context.Context, job adminapi.ID) (changed int64, err error) {
	return a.GiveUp(ctx, GivingUp{ID: job.UUID(), DryRun: true})
}

// abort has whichever replica is running the job end its context, and park it.
func (a Jobs) abort(ctx context.Context, job adminapi.ID) (changed int64, err error) {
	return a.Queries.Abort(ctx, job.UUID())
}

// pause keeps jobs from starting. Those that are running go on.
func (a Jobs) pause(ctx context.Context, p adminapi.Pause) (changed int64, err error) {
	if p.Kind == "" {
		return 0, web.Refuse(http.StatusUnprocessableEntity, "Name a kind.")
	}
	return a.Queries.Hold(ctx, store.HoldParams{Kind: p.Kind, Destination: p.Destination, Actor: p.By, Reason: p.Reason})
}

func (a Jobs) resume(ctx context.Context, p adminapi.Pause) (changed int64, err error) {
	return a.Queries.EndHold(ctx, store.EndHoldParams{Kind: p.Kind, Destination: p.Destination})
}

const nearestNames = 3

// findDestination returns the name as the kind's jobs spell it, or else the nearest names that they have.
func (a Jobs) findDestination(ctx context.Context, asked adminapi.Destination) (adminapi.Destinations, error) {
	names, err := a.Queries.ListDestinations(ctx, store.ListDestinationsParams{Kind: asked.Kind, Near: asked.Name})
	if len(names) > 0 && strings.EqualFold(names[0], asked.Name) {
		return adminapi.Destinations{Found: names[0], Nearest: []string{}}, err
	}
	distance := map[string]int{}
	for _, name := range names {
		distance[name] = levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(text.Bounded(asked.Name, 255)))
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(distance[a]-distance[b], cmp.Compare(a, b)) })
	return adminapi.Destinations{Nearest: append([]string{}, names[:min(len(names), nearestNames)]...)}, err
}
