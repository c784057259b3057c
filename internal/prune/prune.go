// Package prune deletes expired rows a batch at a time, so that no statement holds many locks for long.
package prune

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// Every is the rest after a step that found less than a batch.
	Every   = time.Minute
	batch   = 1000
	timeout = 10 * time.Second
)

// Tables names the functions that each delete up to limit rows, and return how many they did.
type Tables map[string]func(ctx context.Context, limit int32) (int64, error)

// Step deletes one batch from each table, and reports whether any has more.
func (t Tables) Step(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var failures []error
	for name, deleteExpired := range t {
		deleted, err := deleteExpired(ctx, batch)
		if err != nil {
			failures = append(failures, fmt.Errorf("prune %s: %w", name, err))
		}
		more = more || deleted == batch
	}
	return more, errors.Join(failures...)
}
