package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// PruneEvery is the rest after a step that found less than a batch.
	PruneEvery   = time.Minute
	pruneBatch   = 1000
	pruneTimeout = 10 * time.Second
)

// Pruning names the functions that each delete up to limit rows, and return how many they did.
type Pruning map[string]func(ctx context.Context, limit int32) (int64, error)

// Pruner has those who prune through one pool take turns. They all wake together, and would otherwise take
// half of a service's connections for work that is never urgent.
type Pruner struct{ turn *semaphore.Weighted }

// NewPruner returns a Pruner whose turn is free.
func NewPruner() Pruner { return Pruner{semaphore.NewWeighted(1)} }

// Step returns the step of a loop that prunes the tables.
func (p Pruner) Step(tables Pruning) func(context.Context) (more bool, err error) {
	return func(ctx context.Context) (bool, error) {
		if err := p.turn.Acquire(ctx, 1); err != nil {
			return false, err
		}
		defer p.turn.Release(1)
		return tables.deleteBatch(ctx)
	}
}

// deleteBatch deletes one batch from each table, and reports whether any has more.
func (t Pruning) deleteBatch(ctx context.Context) (more bool, err error) {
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
