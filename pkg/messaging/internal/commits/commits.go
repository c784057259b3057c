// Package commits notices the end of transactions that belong to someone else.
//
// It asks the server about them while they are open. NOTIFY would take a lock that the whole server shares,
// and LISTEN does not work through a pooler.
package commits

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	// A transaction is asked about quickly at first, and less often the longer it stays open.
	shortestPause = 5 * time.Millisecond
	longestPause  = 50 * time.Millisecond
	queryTimeout  = 10 * time.Second

	// Past these limits a transaction is left to the relay's own polling.
	maxWatched = 4096
	maxAge     = 10 * time.Minute
)

// Watch calls a function whenever a watched transaction has ended.
type Watch struct {
	added   loop.Signal
	queries *store.Queries
	ended   func()

	mu sync.Mutex
	// open holds when each transaction was added.
	open map[int64]time.Time
}

// NewWatch returns a Watch that does nothing until its Job is run.
func NewWatch(db store.DBTX, ended func()) *Watch {
	return &Watch{added: loop.NewSignal(), queries: store.New(db), ended: ended, open: map[int64]time.Time{}}
}

// Add watches the transaction with that id.
func (w *Watch) Add(id int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.open) < maxWatched {
		w.open[id] = time.Now()
	}
	w.added.Notify()
}

// Watching reports whether any transaction has yet to be seen to end.
func (w *Watch) Watching() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.open) > 0
}

// Job does the watching. It runs no query while nothing is watched.
func (w *Watch) Job(log *slog.Logger) loop.Job {
	return loop.Job{Name: "watching commits", Log: log, Every: maxAge, Wake: w.added, Step: w.step}
}

// step pauses, and then asks once about every watched transaction.
func (w *Watch) step(ctx context.Context) (more bool, err error) {
	ids, youngest := w.watched()
	if len(ids) == 0 {
		return false, nil
	}
	loop.Sleep(ctx, min(max(youngest/4, shortestPause), longestPause))

	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	ended, err := w.queries.EndedTransactions(ctx, ids)
	if err != nil {
		return false, fmt.Errorf("ask about open transactions: %w", err)
	}
	if len(ended) > 0 {
		w.ended() // first, so that Watching is true until it has been called
		w.remove(ended)
	}
	return true, nil
}

func (w *Watch) watched() (ids []int64, youngest time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.open, func(_ int64, added time.Time) bool { return time.Since(added) > maxAge })
	youngest = maxAge
	for _, added := range w.open {
		youngest = min(youngest, time.Since(added))
	}
	return slices.Collect(maps.Keys(w.open)), youngest
}

func (w *Watch) remove(ids []int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, id := range ids {
		delete(w.open, id)
	}
}
