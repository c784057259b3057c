package transaction

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/orderflow/internal/postgres"
)

const (
	// A transaction is asked about quickly at first, and less often the longer it stays open.
	shortestPause = 5 * time.Millisecond
	longestPause  = 50 * time.Millisecond
	// Past these limits a transaction is left to the polling of the relay and the job runner.
	maxWatched  = 4096
	maxWatchAge = 10 * time.Minute
)

// commitWatch notices the commits of joined transactions, by asking the server about them while they are open. NOTIFY would
// take a lock that the whole server shares, and LISTEN does not work through a pooler.
type commitWatch struct {
	db *DB

	mu      sync.Mutex
	open    map[int64]*watched
	running bool
}

type watched struct {
	since    time.Time
	onCommit []func()
}

func (w *commitWatch) add(id int64, onCommit func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open[id] == nil && len(w.open) < maxWatched {
		w.open[id] = &watched{since: time.Now()}
	}
	if tx := w.open[id]; tx != nil {
		tx.onCommit = append(tx.onCommit, onCommit)
	}
	if !w.running {
		w.running = true
		go w.run()
	}
}

// run ends when nothing is left to watch.
func (w *commitWatch) run() {
	for ids, youngest := w.list(); ids != nil; ids, youngest = w.list() {
		time.Sleep(min(max(youngest/4, shortestPause), longestPause))
		ctx, cancel := context.WithTimeout(context.Background(), QueryTimeout)
		ended, err := postgres.EndedTransactions(ctx, w.db.Pool, ids)
		cancel()
		for _, id := range ids {
			if committed, hasEnded := ended[id]; hasEnded || err != nil {
				w.end(id, committed)
			}
		}
	}
}

func (w *commitWatch) list() (ids []int64, youngest time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.open, func(_ int64, tx *watched) bool { return time.Since(tx.since) > maxWatchAge })
	youngest, w.running = maxWatchAge, len(w.open) > 0
	for _, tx := range w.open {
		youngest = min(youngest, time.Since(tx.since))
	}
	return slices.Collect(maps.Keys(w.open)), youngest
}

func (w *commitWatch) end(id int64, committed bool) {
	w.mu.Lock()
	tx := w.open[id]
	delete(w.open, id)
	w.mu.Unlock()
	if committed {
		for _, f := range tx.onCommit {
			f()
		}
	}
}
