package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/jobs/internal/store"
)

// Jobs implements adminapi.Jobs.
type Jobs struct {
	Queries *store.Queries
	// Rescheduled wakes the runner.
	Rescheduled func()
	// Declares reports whether this replica has a schedule.
	Declares func(schedule string) bool
	// GiveUp cancels a job that is not running.
	GiveUp func(context.Context, GivingUp) (changed int64, err error)
}

// GivingUp names a job to end. Discard ends it only if it is stuck, as a due job of one of the UnknownKinds is.
type GivingUp struct {
	ID           uuid.UUID
	Discard      bool
	UnknownKinds []string
}

// Status counts the jobs that have not ended.
func (a Jobs) Status(ctx context.Context) (adminapi.JobsStatus, error) {
	s, err := status(ctx, a.Queries)
	if err == nil {
		s.Schedules, err = a.listSchedules(ctx)
	}
	return s, err
}

// Search returns jobs with their ledgers.
func (a Jobs) Search(ctx context.Context, ids []string) ([]adminapi.Job, error) {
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
		found[i].Ledger = ledgers[row.ID]
	}
	return found, a.explainPauses(ctx, found)
}

// explainPauses gives each paused job its destination's last answer, since it may have had none of its own.
func (a Jobs) explainPauses(ctx context.Context, jobs []adminapi.Job) error {
	paused := map[string][]*adminapi.Job{}
	for i, job := range jobs {
		if job.State == adminapi.JobPaused && job.Error == "" {
			paused[job.Destination] = append(paused[job.Destination], &jobs[i])
		}
	}
	if len(paused) == 0 {
		return nil
	}
	pauses, err := a.Queries.PauseReasons(ctx, slices.Collect(maps.Keys(paused)))
	for _, pause := range pauses {
		for _, job := range paused[pause.Destination] {
			job.Error = pause.Reason
		}
	}
	return err
}

// ListStuck lists the jobs that wait for a person, in the order of their ids.
func (a Jobs) ListStuck(ctx context.Context, after uuid.UUID, limit int32) ([]adminapi.Job, error) {
	unknown, err := unknownKinds(ctx, a.Queries)
	if err != nil {
		return nil, err
	}
	rows, err := a.Queries.ListStuck(ctx, store.ListStuckParams{After: after, UnknownKinds: unknown, MaxRows: limit})
	stuck := make([]adminapi.Job, len(rows))
	for i, row := range rows {
		stuck[i] = show(store.FindJobsRow(row), unknown)
	}
	return stuck, err
}

func show(row store.FindJobsRow, unknownKinds []string) adminapi.Job {
	job := adminapi.Job{
		ID:            row.ID.String(),
		Kind:          row.Kind,
		Destination:   row.Destination,
		State:         PublicState(row.State),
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
	if job.PutOff = row.State == adminapi.JobWaiting && row.NotBefore != nil; job.PutOff {
		job.Error = fmt.Sprintf("asked to wait until %s: %s", row.NotBefore.UTC().Format(time.RFC3339), row.LastError)
	}
	live := row.EndedAt == nil && row.State != adminapi.JobParked
	if live && slices.Contains(unknownKinds, row.Kind) {
		job.Orphaned, job.Error = true, fmt.Sprintf("no running replica knows the kind %q", row.Kind)
	}
	return job
}

// PublicState hides the two ways of waiting that only the runner tells apart.
func PublicState(stored string) string {
	if stored == "queued" || stored == "following" {
		return adminapi.JobWaiting
	}
	return stored
}
