package inspect

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/web"
)

// Jobs serves the admin API's routes under /jobs/. It never shows a job's key or arguments.
type Jobs struct {
	Queries *store.Queries
	// Rescheduled wakes the runner.
	Rescheduled func()
	// Declares reports whether this replica has a schedule.
	Declares func(schedule string) bool
	// Done and Label give a kind's own words for its jobs. Either may be empty.
	Done  func(kind string) string
	Label func(kind string, arguments func() []byte) string
	// GiveUp cancels a job that is not running.
	GiveUp func(context.Context, GivingUp) (changed int64, err error)
}

// GivingUp names a job to end. Discard ends it only if it is stuck, as a due job of one of the UnknownKinds is.
type GivingUp struct {
	ID              uuid.UUID
	Discard, DryRun bool
	UnknownKinds    []string
}

// Mount adds the routes.
func (a Jobs) Mount(router chi.Router) {
	const notRunning = "No job with this id is waiting, paused or parked."
	adminapi.CountJobs.Serve(router, a.status)
	adminapi.SearchJobs.Serve(router, a.search)
	adminapi.ListJobs.Serve(router, a.list)
	adminapi.ListStuckJobs.Serve(router, a.listStuck)
	adminapi.RetryJob.Serve(router, steer(a, "No parked job has this id.", a.retry))
	adminapi.DiscardJob.Serve(router, steer(a, "No parked job has this id.", a.discard))
	adminapi.RunJobNow.Serve(router, steer(a, notRunning, a.runNow))
	adminapi.CancelJob.Serve(router, steer(a, notRunning, a.cancel))
	adminapi.TryCancelling.Serve(router, steer(a, notRunning, a.tryCancelling))
	adminapi.AbortJob.Serve(router, steer(a, "No job with this id is running.", a.abort))
	adminapi.FindDestination.Serve(router, a.findDestination)
	adminapi.PauseJobs.Serve(router, steer(a, "This is already paused.", a.pause))
	adminapi.ResumeJobs.Serve(router, steer(a, "No operator has paused this.", a.resume))
}

func (a Jobs) status(ctx context.Context, _ endpoint.None) (adminapi.JobsStatus, error) {
	s, err := status(ctx, a.Queries)
	if err == nil {
		s.Schedules, err = a.listSchedules(ctx)
	}
	return s, err
}

// search returns jobs with their ledgers.
func (a Jobs) search(ctx context.Context, search adminapi.IDs) ([]adminapi.Job, error) {
	ids := search.IDs
	if len(ids) > adminapi.MaxBatch || slices.Contains(ids, "") {
		return nil, web.Refuse(http.StatusUnprocessableEntity, "Name at most %d ids, and none that is empty.", adminapi.MaxBatch)
	}
	params := store.FindJobsParams{AggregateIds: ids, CausationIds: ids, MaxRows: adminapi.MaxBatch}
	for _, id := range ids {
		if parsed, err := uuid.Parse(id); err == nil {
			params.Ids = append(params.Ids, parsed)
		}
	}
	return a.find(ctx, params)
}

func (a Jobs) find(ctx context.Context, params store.FindJobsParams) ([]adminapi.Job, error) {
	rows, err := a.Queries.FindJobs(ctx, params)
	if err != nil {
		return nil, err
	}
	var ids []uuid.UUID
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	attempts, err := a.Queries.ListAttempts(ctx, ids)
	if err != nil {
		return nil, err
	}
	ledgers := map[uuid.UUID][]adminapi.JobAttempt{}
	for _, row := range attempts {
		ledgers[row.JobID] = append(ledgers[row.JobID], adminapi.JobAttempt{
			Number: row.Attempt, StartedAt: row.StartedAt, FinishedAt: row.FinishedAt, Outcome: row.Outcome, Error: row.Error,
		})
	}
	unknown, err := unknownKinds(ctx, a.Queries)
	if err != nil {
		return nil, err
	}
	found := make([]adminapi.Job, len(rows))
	for i, row := range rows {
		found[i] = show(row, unknown)
		found[i].Ledger, found[i].Done = ledgers[row.ID], a.Done(row.Kind)
	}
	return found, nil
}

// listStuck lists the jobs that wait for a person, newest first.
func (a Jobs) listStuck(ctx context.Context, page endpoint.Page) (stuck web.Page[adminapi.Job], err error) {
	paging, pageErr := endpoint.Paging(page, uuid.Max, uuid.Parse)
	unknown, err := unknownKinds(ctx, a.Queries)
	if err := cmp.Or(pageErr, err); err != nil {
		return stuck, err
	}
	rows, err := a.Queries.ListStuck(ctx, store.ListStuckParams{Before: paging.Cursor, UnknownKinds: unknown, MaxRows: paging.Fetch()})
	return web.NewPage(paging, rows, func(row store.ListStuckRow) (adminapi.Job, uuid.UUID) {
		job := show(store.FindJobsRow(row), unknown)
		job.Label = a.Label(row.Kind, func() []byte {
			arguments, _ := a.Queries.ArgumentsOf(ctx, row.ID) // without them, it has no label
			return arguments
		})
		return job, row.ID
	}), err
}

func show(row store.FindJobsRow, unknownKinds []string) adminapi.Job {
	job := adminapi.Job{
		ID:            row.ID.String(),
		Kind:          row.Kind,
		Destination:   row.Destination,
		State:         PublicState(row.State, row.Standing),
		Priority:      row.Priority,
		InReview:      row.State == adminapi.JobParked && row.Workflow != nil && *row.Workflow == "review",
		Attempts:      row.Attempts,
		Unknown:       row.Unknown,
		Error:         row.LastError,
		AggregateID:   row.AggregateID,
		CorrelationID: row.CorrelationID,
		CausationID:   row.CausationID,
		CreatedAt:     row.CreatedAt,
		FirstDueAt:    row.FirstDueAt,
		DueAt:         row.DueAt,
		EndedAt:       row.EndedAt,
	}
	if job.State == adminapi.JobPaused {
		job.PausedBy, job.PausedWhy = row.PausedBy, row.PausedWhy
		if isDown := row.PausedBy == ""; isDown {
			job.Error = cmp.Or(job.Error, row.PausedWhy) // it may have had no answer of its own
		}
	}
	if job.PutOff = row.State == adminapi.JobWaiting && row.NotBefore != nil; job.PutOff {
		job.Error = fmt.Sprintf("asked to wait until %s: %s", row.NotBefore.UTC().Format(time.RFC3339), row.LastError)
	}
	live := row.EndedAt == nil && row.State != adminapi.JobParked
	if live && slices.Contains(unknownKinds, row.Kind) {
		job.Orphaned, job.Error = true, fmt.Sprintf("no running replica knows the kind %q", row.Kind)
	}
	return job
}

// PublicState hides the ways of waiting that only the runner tells apart.
func PublicState(stored, standing string) string {
	if standing != adminapi.JobPaused && slices.Contains([]string{"queued", "paused", "following"}, stored) {
		return adminapi.JobWaiting
	}
	if standing == adminapi.JobPaused {
		return standing
	}
	return stored
}
