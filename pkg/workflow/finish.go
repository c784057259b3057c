package workflow

import (
	"context"

	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

// delivering returns the Finish of a job that brings a workflow its messages.
//
// A rule runs no SQL, so such jobs can share a commit, as long as they have nothing to read in it. So the workflow is read
// first, with no lock, and the commit checks that it has not changed. If it has, the step runs again under a lock.
func (h *Host) delivering(ctx context.Context, d *machine.Definition, id string, letters ...letter) func(messaging.Tx) error {
	seen, isFresh := h.peeker.peek(d.Kind, id)
	if isOneStep := len(letters) == 1 && string(seen.MessagingWorkflow.Waiting) == "[]"; !isOneStep {
		isFresh = false
	}
	return func(tx messaging.Tx) error {
		if !isFresh {
			return h.deliver(ctx, tx, d, id, letters...)
		}
		isFresh = false
		w := &locked{MessagingWorkflow: seen.MessagingWorkflow, host: h, definition: d, tx: tx, now: seen.Now}
		if err := w.queries().LockUnchanged(ctx, store.LockUnchangedParams{Kind: d.Kind, ID: id, Version: seen.Version}); err != nil {
			return err
		}
		return w.take(ctx, letters)
	}
}
