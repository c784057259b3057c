package transaction

import (
	"context"

	"example.com/orderflow/internal/guard"
)

// OnCommit has the library's own f called once the transaction has committed. f must not block.
func (h *Handle) OnCommit(f func()) {
	h.tx.queueing.Lock()
	defer h.tx.queueing.Unlock()
	h.tx.signals = append(h.tx.signals, f)
}

// AfterCommit is OnCommit for a user's function, which may be slow or may panic.
func (h *Handle) AfterCommit(f func()) {
	h.tx.queueing.Lock()
	defer h.tx.queueing.Unlock()
	if !h.Ended() {
		h.tx.hooks = append(h.tx.hooks, f)
	}
}

// announceCommit calls the functions that were waiting for it. Nothing here can fail the transaction any more.
func (t *Tx) announceCommit(ctx context.Context) {
	t.queueing.Lock()
	signals, hooks := t.signals, t.hooks
	t.queueing.Unlock()

	for _, signal := range signals {
		signal()
	}
	for _, hook := range hooks {
		t.db.runHook(ctx, hook)
	}
}

func (db *DB) runHook(ctx context.Context, hook func()) {
	ctx, cancel := guard.WithTimeout(context.WithoutCancel(ctx), db.Timeout)
	defer cancel()
	err := guard.Run(ctx, func(context.Context) error {
		hook()
		return nil
	})
	if err != nil {
		db.Log.ErrorContext(ctx, "an AfterCommit function failed; its transaction has committed", "error", err)
	}
}
