// Package httpapi is the ops API, which orderctl calls.
package httpapi

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/erase"
	"example.com/orderflow/services/ops/internal/held"
	"example.com/orderflow/services/ops/internal/overview"
	"example.com/orderflow/services/ops/internal/reconcile"
	"example.com/orderflow/services/ops/internal/stuck"
	"example.com/orderflow/services/ops/internal/trace"
	"example.com/orderflow/services/ops/internal/unclaimed"
	"example.com/orderflow/services/ops/internal/workflows"
)

// tailStall ends the tail of a reader that has stopped reading, whose events would pile up in memory.
const tailStall = 5 * time.Second

// Parts are what the API and the console put in front of an operator.
type Parts struct {
	Overview    *overview.Overview
	Tracer      *trace.Tracer
	DeadLetters *deadletters.Store
	Reconciler  *reconcile.Reconciler
	Stuck       *stuck.Desk
	Held        *held.Desk
	Unclaimed   *unclaimed.Desk
	Erase       *erase.Desk
	Workflows   *workflows.Desk
	Audit       audit.Log
}

// Mount adds the routes.
func Mount(router chi.Router, p Parts) {
	read, bulk := router.With(Within(ReadTimeout)), router.With(Within(BulkTimeout))
	read.Get("/api/status", answer(plainly(p.Overview.Status)))
	read.Get("/api/trace", answer(WithID(p.Tracer.Trace)))
	read.Get("/api/audit", answer(p.ListAudit))
	router.Get("/api/tail", handle(p.tail))

	read.Get("/api/dead-letters", answer(p.ListLetters))
	read.Get("/api/dead-letter-groups", answer(func(r *http.Request) (opsapi.GroupList, error) { return p.ListGroups(r, "cursor") }))
	read.Get("/api/dead-letters/{id}", answer(WithID(p.DeadLetters.Show)))
	read.Post("/api/dead-letters/{id}/reveal", answer(p.reveal))
	bulk.Post("/api/dead-letters/replay", action(p.DeadLetters.Replay, func(s opsapi.Selection) string { return s.Reason }))
	bulk.Post("/api/dead-letters/discard", action(p.DeadLetters.Discard, func(s opsapi.Selection) string { return s.Reason }))

	bulk.Post("/api/reconcile", action(p.Reconciler.Reconcile, func(s opsapi.Reconcile) string { return s.Reason }))
	bulk.Post("/api/resend", action(p.Reconciler.Resend, func(s opsapi.Resend) string { return s.Reason }))
	read.Get("/api/restores", answer(plainly(p.Reconciler.ListRestores)))
	bulk.Post("/api/restores/refill", action(p.Reconciler.Refill, func(d opsapi.Decision) string { return d.Reason }))
	bulk.Post("/api/restores/dismiss", action(p.Reconciler.Dismiss, func(d opsapi.Decision) string { return d.Reason }))

	read.Get("/api/stuck", answer(p.ListStuck))
	bulk.Post("/api/stuck/retry", action(p.Stuck.Retry, func(s opsapi.StuckSelection) string { return s.Reason }))
	bulk.Post("/api/stuck/discard", action(p.Stuck.Discard, func(s opsapi.StuckSelection) string { return s.Reason }))
	read.Post("/api/stuck/{id}/retry", handle(p.retry))
	read.Get("/api/held", answer(func(r *http.Request) (opsapi.HeldList, error) { return p.ListHeld(r, "cursor") }))
	read.Post("/api/held/skip", action(p.Held.Skip, func(s opsapi.Skip) string { return s.Reason }))
	read.Get("/api/workflows", answer(p.ListWorkflows))
	read.Get("/api/workflows/show", answer(p.ShowWorkflow))
	read.Post("/api/workflows/act", action(p.Workflows.Act, func(a adminapi.WorkflowAct) string { return a.Reason }))
	bulk.Post("/api/erase", action(p.Erase.Erase, func(e opsapi.Erase) string { return e.Reason }))
	read.Get("/api/unclaimed", answer(plainly(p.Unclaimed.List)))
	read.Post("/api/unclaimed/remove", action(p.Unclaimed.Remove, func(s opsapi.Remove) string { return s.Reason }))
}

func (p Parts) reveal(r *http.Request) (detail opsapi.LetterDetail, err error) {
	why, err := web.Decode[opsapi.Why](r)
	if err != nil {
		return detail, err
	}
	id, err := web.Param(r, "id")
	if err != nil {
		return detail, err
	}
	return p.DeadLetters.Reveal(r.Context(), Actor(r, why.Reason), id)
}

func (p Parts) retry(w http.ResponseWriter, r *http.Request) error {
	why, err := web.Decode[opsapi.Why](r)
	if err == nil {
		err = p.RetryOne(r, Actor(r, why.Reason))
	}
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// RetryOne retries the stuck work whose id is in the path.
func (p Parts) RetryOne(r *http.Request, by audit.Actor) error {
	outcome, err := p.Stuck.Retry(r.Context(), by, opsapi.StuckSelection{IDs: []string{chi.URLParam(r, "id")}})
	if err == nil && outcome.Counts[opsapi.Refused] > 0 {
		return web.Refuse(http.StatusConflict, "It was not retried: %s.", outcome.Items[0].Note)
	}
	return err
}

func (p Parts) tail(w http.ResponseWriter, r *http.Request) error {
	if r.Method == http.MethodHead { // which would otherwise never end
		return nil
	}
	control, started := http.NewResponseController(w), false
	err := p.Overview.Tail(r.Context(), func() {
		w.Header().Set("Content-Type", "application/x-ndjson")
		started = control.Flush() == nil
	}, func(event opsapi.Event) error {
		_ = control.SetWriteDeadline(time.Now().Add(tailStall))
		return cmp.Or(json.NewEncoder(w).Encode(event), control.Flush())
	})
	if started {
		return nil
	}
	return err
}
