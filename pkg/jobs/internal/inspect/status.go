// Package inspect is what operators see of jobs: the admin API and the metrics.
package inspect

import (
	"context"
	"fmt"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/jobs/internal/store"
)

const (
	// AnnounceEvery is how often a replica says which kinds it runs.
	AnnounceEvery = 30 * time.Second
	knownFor      = 3 * AnnounceEvery

	countLimit = 10_000
	maxPauses  = 200
)

func status(ctx context.Context, queries *store.Queries) (adminapi.JobsStatus, error) {
	s := adminapi.JobsStatus{Kinds: []adminapi.JobKind{}, Pauses: []adminapi.Pause{}}
	kinds, err := queries.ListKinds(ctx, knownFor)
	if err != nil || len(kinds) == 0 {
		return s, err
	}
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.Kind)
	}
	counts, err := queries.CountJobs(ctx, store.CountJobsParams{Kinds: names, CountLimit: countLimit})
	if err != nil {
		return s, fmt.Errorf("count jobs: %w", err)
	}
	for _, kind := range kinds {
		s.Kinds = append(s.Kinds, tally(kind, counts))
	}

	pauses, err := queries.ListPauses(ctx, maxPauses)
	for _, pause := range pauses {
		s.Pauses = append(s.Pauses, adminapi.Pause(pause))
	}
	return s, err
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
		case "retrying":
			k.Retrying = count.Jobs
		case "paused":
			k.Paused = count.Jobs
		case "parked":
			k.Parked = count.Jobs
		}
	}
	return k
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
