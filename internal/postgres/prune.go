package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// PruneEvery is the rest after a step that found less than a batch.
	PruneEvery   = time.Minute
	pruneBatch   = 1000
	pruneTimeout = 10 * time.Second
)

// Pruning names the functions that each delete up to limit rows, and return how many they did.
type Pruning map[string]func(ctx context.Context, limit int32) (int64, error)

// Step deletes one batch from each table, and reports whether any has more.
func (t Pruning) Step(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, pruneTimeout)
	defer cancel()
	var failures []error
	for name, deleteExpired := range t {
		deleted, err := deleteExpired(ctx, pruneBatch)
		if err != nil {
			failures = append(failures, fmt.Errorf("prune %s: %w", name, err))
		}
		more = more || deleted == pruneBatch
	}
	return more, errors.Join(failures...)
}
