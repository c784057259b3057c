package database

import (
	"context"
	"time"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/services/ops/internal/store"
)

// worthFolding is how many rows of letter_counts a fold must save.
const worthFolding = 100

// Pruning deletes old rows. It never touches a letter that is still parked.
func (db DB) Pruning(pruner postgres.Pruner, letters, audit time.Duration) loop.Job {
	expired := postgres.Pruning{
		"the parking lot": func(ctx context.Context, limit int32) (int64, error) {
			return db.PruneLetters(ctx, store.PruneLettersParams{Retention: letters, MaxRows: limit})
		},
		"the audit log": func(ctx context.Context, limit int32) (int64, error) {
			return db.PruneAudit(ctx, store.PruneAuditParams{Retention: audit, MaxRows: limit})
		},
		"counts of letters": func(ctx context.Context, _ int32) (int64, error) { return 0, db.FoldCounts(ctx, worthFolding) },
		"operations":        func(ctx context.Context, _ int32) (int64, error) { return db.PruneOperations(ctx) },
		"sessions":          func(ctx context.Context, _ int32) (int64, error) { return db.PruneSessions(ctx) },
	}
	return loop.Job{Name: "pruning", Every: postgres.PruneEvery, Step: pruner.Step(expired)}
}
