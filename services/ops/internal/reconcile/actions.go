package reconcile

import (
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/operations"
)

// ReconcileAction runs a pass now.
func (h *Reconciler) ReconcileAction() operations.Action[opsapi.Reconcile] {
	return operations.Whole(opsapi.RunPass, "reconcile", h.reconcile, sayPass[opsapi.Reconcile])
}

// ResendAction sends retained events to one queue.
func (h *Reconciler) ResendAction() operations.Action[opsapi.Resend] {
	return operations.Whole(opsapi.ResendEvents, "resend", h.resend, func(request opsapi.Resend, r opsapi.Resent) []string { return r.Lines(request.Queue) })
}

// RefillAction sends a restored subscriber what it has forgotten.
func (h *Reconciler) RefillAction() operations.Action[opsapi.Decision] {
	return operations.Whole(opsapi.Refill, "refill", h.refill, sayPass[opsapi.Decision])
}

// DismissAction closes a restore.
func (h *Reconciler) DismissAction() operations.Action[opsapi.Decision] {
	return operations.Whole(opsapi.Dismiss, "dismiss", h.dismiss, func(_ opsapi.Decision, restore opsapi.Restore) []string {
		return append([]string{"The restore: " + restore.Text() + "."}, restore.Brief().Forgotten...)
	})
}

func sayPass[R any](_ R, report opsapi.Reconciled) []string {
	return append([]string{report.Text()}, report.Skipped...)
}
