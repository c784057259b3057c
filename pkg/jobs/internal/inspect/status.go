// Package inspect is what operators see of jobs: the admin API and the metrics.
package inspect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/jobs/internal/store"
)

const (
	// AnnounceEvery is how often a replica says which kinds it runs.
	AnnounceEvery = 30 * time.Second
	knownFor      = 3 * AnnounceEvery
	// DeclareEvery is how often a replica says that it has a schedule. One that none has declared for DeclaredFor is removed.
	DeclareEvery = 10 * time.Second
	// DeclaredFor is how long after that it still counts as declared.
	DeclaredFor = 3 * DeclareEvery

	countLimit = 10_000
	maxPauses  = 2000
)

func status(ctx context.Context, queries *store.Queries) (s adminapi.JobsStatus, err error) {
	if s.Kinds, err = countKinds(ctx, queries); err != nil {
		return s, fmt.Errorf("count jobs: %w", err)
	}
	if s.Pauses, err = listPauses(ctx, queries); err != nil {
		return s, fmt.Errorf("list pauses: %w", err)
	}
	return s, nil
}

func countKinds(ctx context.Context, queries *store.Queries) ([]adminapi.JobKind, error) {
	tallies := []adminapi.JobKind{}
	kinds, err := queries.ListKinds(ctx, knownFor)
	if err != nil || len(kinds) == 0 {
		return tallies, err
	}
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.Kind)
	}
	counts, err := queries.CountJobs(ctx, store.CountJobsParams{Kinds: names, CountLimit: countLimit})
	if err != nil {
		return nil, err
	}
	failing, err := queries.CountFailing(ctx, store.CountFailingParams{Kinds: names, FailingFor: adminapi.FailingFor, CountLimit: countLimit})
	for _, kind := range kinds {
		k := tally(kind, counts)
		if i := slices.IndexFunc(failing, func(row store.CountFailingRow) bool { return row.Kind == kind.Kind }); i >= 0 {
			k.Failing = &adminapi.Trouble{Jobs: failing[i].Jobs, Since: failing[i].Since, Error: failing[i].Error}
		}
		tallies = append(tallies, k)
	}
	return tallies, err
}

func listPauses(ctx context.Context, queries *store.Queries) ([]adminapi.Pause, error) {
	all := []adminapi.Pause{}
	holds, err := queries.ListHolds(ctx, maxPauses)
	if err != nil {
		return nil, err
	}
	for _, hold := range holds {
		all = append(all, adminapi.Pause{Kind: hold.Kind, Destination: hold.Destination, By: hold.Actor, Reason: hold.Reason, Since: hold.Since, Jobs: hold.Jobs})
	}
	pauses, err := queries.ListPauses(ctx, maxPauses)
	for _, pause := range pauses {
		all = append(all, adminapi.Pause{Destination: pause.Destination, Reason: pause.Reason, Since: pause.Since, Jobs: pause.Jobs, Kinds: pause.Kinds})
	}
	return all, err
}

func (a Jobs) listSchedules(ctx context.Context) ([]adminapi.Schedule, error) {
	rows, err := a.Queries.ListSchedules(ctx)
	schedules := make([]adminapi.Schedule, len(rows))
	for i, row := range rows {
		schedules[i] = adminapi.Schedule{
			Name: row.Name, Spec: row.Spec, NextDue: row.NextDue,
			Removed: row.SecondsSinceDeclared > DeclaredFor.Seconds() && !a.Declares(row.Name),
			LastJob: row.LastJob, LastState: PublicState(row.LastState, ""), Waiting: row.Following,
		}
		if row.LastState != "" {
			schedules[i].LastRun = &row.LastRun
		}
		if !schedules[i].Removed {
			schedules[i].LateSeconds = max(row.SecondsLate, 0)
		}
	}
	return schedules, err
}

func tally(kind store.ListKindsRow, counts []store.CountJobsRow) adminapi.JobKind {
	k := adminapi.JobKind{Kind: kind.Kind, Known: kind.Known}
	for _, count := range counts {
		if count.Kind != kind.Kind {
			continue
		}
		k.Unknown += count.Unknown
		switch count.Standing {
		case "due":
			k.Due, k.OldestDueSeconds = count.Jobs, count.OldestSeconds
		case "queued":
			k.Queued = count.Jobs
		case "retrying":
			k.Retrying = count.Jobs
		case "paused":
			k.Paused = count.Jobs
		case "parked":
			k.Parked = count.Jobs
			k.Stuck = addTrouble(k.Stuck, count)
		case "put off":
			k.Stuck = addTrouble(k.Stuck, count)
		}
	}
	return k
}

func addTrouble(earlier *adminapi.Trouble, count store.CountJobsRow) *adminapi.Trouble {
	if earlier == nil {
		return &adminapi.Trouble{Jobs: count.Jobs, Since: count.Since, Error: count.Error}
	}
	earlier.Jobs += count.Jobs
	return earlier
}

// unknownKinds lists those that have jobs, and that no replica has announced lately.
func unknownKinds(ctx context.Context, queries *store.Queries) ([]string, error) {
	kinds, err := queries.ListKinds(ctx, knownFor)
	var unknown []string
	for _, kind := range kinds {
		if !kind.Known {
			unknown = append(unknown, kind.Kind)
		}
	}
	return unknown, err
}
