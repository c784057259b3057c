// Package restapi is the ops API, which orderctl calls.
package restapi

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/operations"
)

// tailStall ends the tail of a reader that has stopped reading, whose events would pile up in memory.
const tailStall = 5 * time.Second

// Mount adds the routes.
func Mount(router chi.Router, p Parts) {
	read, bulk := router.With(Within(ReadTimeout)), router.With(Within(BulkTimeout))
	read.Get("/api/attention", answer(plainly(p.Attention.List)))
	read.Get("/api/status", answer(plainly(p.Overview.Status)))
	read.Get("/api/trace", answer(WithID(p.Tracer.Trace)))
	read.Get("/api/audit", answer(p.ListAudit))
	read.Get("/api/operations", answer(plainly(p.Operations.List)))
	read.Get("/api/operations/{id}", answer(WithID(p.Operations.Get)))
	router.Get("/api/tail", handle(p.tail))

	read.Get("/api/dead-letters", answer(p.ListLetters))
	read.Get("/api/dead-letter-groups", answer(func(r *http.Request) (opsapi.GroupList, error) { return p.ListGroups(r, "cursor") }))
	read.Get("/api/dead-letters/{id}", answer(WithID(p.DeadLetters.Show)))
	read.Post("/api/dead-letters/{id}/reveal", answer(p.reveal))
	bulk.Post("/api/dead-letters/replay", operate(p, p.DeadLetters.ReplayAction()))
	bulk.Post("/api/dead-letters/discard", operate(p, p.DeadLetters.DiscardAction()))

	bulk.Post("/api/reconcile", operate(p, p.Reconciler.ReconcileAction()))
	bulk.Post("/api/resend", operate(p, p.Reconciler.ResendAction()))
	read.Get("/api/restores", answer(plainly(p.Reconciler.ListRestores)))
	bulk.Post("/api/restores/refill", operate(p, p.Reconciler.RefillAction()))
	bulk.Post("/api/restores/dismiss", operate(p, p.Reconciler.DismissAction()))

	read.Get("/api/stuck", answer(p.ListStuck))
	bulk.Post("/api/stuck/retry", operate(p, p.Stuck.RetryAction()))
	bulk.Post("/api/stuck/discard", operate(p, p.Stuck.DiscardAction()))
	read.Post("/api/stuck/{id}/retry", handle(p.retryOne))

	read.Get("/api/jobs", answer(p.ListJobs))
	read.Get("/api/schedules", answer(plainly(p.Jobs.Schedules)))
	bulk.Post("/api/jobs/run-now", operate(p, p.Jobs.RunNowAction()))
	bulk.Post("/api/jobs/cancel", operate(p, p.Jobs.CancelAction()))
	bulk.Post("/api/jobs/abort", operate(p, p.Jobs.AbortAction()))
	bulk.Post("/api/jobs/pause", operate(p, p.Jobs.PauseAction()))
	bulk.Post("/api/jobs/resume", operate(p, p.Jobs.ResumeAction()))

	read.Get("/api/held", answer(func(r *http.Request) (opsapi.HeldList, error) { return p.ListHeld(r, "cursor") }))
	bulk.Post("/api/held/skip", operate(p, p.Held.SkipAction()))
	read.Get("/api/workflows", answer(p.ListWorkflows))
	read.Get("/api/workflows/show", answer(p.ShowWorkflow))
	bulk.Post("/api/workflows/act", operate(p, p.Workflows.ActAction()))
	bulk.Post("/api/erase", operate(p, p.Erase.EraseAction()))
	read.Get("/api/unclaimed", answer(plainly(p.Unclaimed.List)))
	bulk.Post("/api/unclaimed/remove", operate(p, p.Unclaimed.RemoveAction()))
}

// operate waits for the operation and answers with its result. A caller that prefers to follow it gets the operation at once.
func operate[R opsapi.Request](p Parts, action operations.Action[R]) http.HandlerFunc {
	return handle(func(w http.ResponseWriter, r *http.Request) error {
		request, err := web.Decode[R](r)
		if err != nil {
			return err
		}
		op, err := operations.Start(r.Context(), p.Operations, Person(r).Name, action, request)
		if err != nil {
			return err
		}
		w.Header().Set("Operation-Id", op.ID)
		if r.Header.Get("Prefer") == "respond-async" {
			web.Write(w, http.StatusAccepted, op)
			return nil
		}
		if op.State == opsapi.Running {
			op, err = p.Operations.Await(r.Context(), op.ID, BulkTimeout)
		}
		switch {
		case err != nil || op.Problem != nil:
			return cmp.Or(err, op.Err())
		case op.Result != nil && op.NotDone() == 0:
			web.Write(w, http.StatusOK, op.Result)
		default:
			web.Write(w, http.StatusOK, op)
		}
		return nil
	})
}

func (p Parts) reveal(r *http.Request) (detail opsapi.LetterDetail, err error) {
	why, err := web.Decode[opsapi.Why](r)
	if err != nil {
		return detail, err
	}
	id, err := web.Param(r, "id")
	if err == nil {
		_, err = p.DeadLetters.Reveal(r.Context(), Actor(r, why.Reason), id)
	}
	if err != nil {
		return detail, err
	}
	return p.DeadLetters.Revealed(r.Context(), id)
}

func (p Parts) retryOne(w http.ResponseWriter, r *http.Request) error {
	why, err := web.Decode[opsapi.Why](r)
	if err != nil {
		return err
	}
	selection := opsapi.StuckSelection{IDs: []string{chi.URLParam(r, "id")}, Intent: opsapi.Intent{Reason: why.Reason}}
	op, err := operations.Start(r.Context(), p.Operations, Person(r).Name, p.Stuck.RetryAction(), selection)
	if err == nil {
		op, err = p.Operations.Await(r.Context(), op.ID, ReadTimeout)
	}
	switch {
	case err != nil || op.Problem != nil:
		return cmp.Or(err, op.Err())
	case op.NotDone() > 0:
		return web.Refuse(http.StatusConflict, "It was not retried: %s.", op.Items[0].Note)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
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
