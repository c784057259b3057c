package transaction

import (
	"context"

	"example.com/orderflow/internal/guard"
)

// OnCommit has the library's own f called once the transaction has committed. f must not block.
func (t *Tx) OnCommit(f func()) {
	t.queueing.Lock()
	defer t.queueing.Unlock()
	t.signals = append(t.signals, f)
}

// AfterCommit is OnCommit for a user's function, which may be slow or may panic.
func (l *Loan) AfterCommit(f func()) {
	l.tx.queueing.Lock()
	defer l.tx.queueing.Unlock()
	if !l.Ended() {
		l.tx.hooks = append(l.tx.hooks, f)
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
		t.runHook(ctx, hook)
	}
}

func (t *Tx) runHook(ctx context.Context, hook func()) {
	ctx, cancel := guard.WithTimeout(context.WithoutCancel(ctx), t.db.Timeout)
	defer cancel()
	err := guard.Run(ctx, func(context.Context) error {
		hook()
		return nil
	})
	if err != nil {
		t.db.Log.ErrorContext(ctx, "an AfterCommit function failed; its transaction has committed", "error", err)
	}
}
