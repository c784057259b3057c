// Package restapi is the ops API, which orderctl calls.
package restapi

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/operations"
)

// tailStall ends the tail of a reader that has stopped reading, whose events would pile up in memory.
const tailStall = 5 * time.Second

// Mount adds the routes.
func Mount(router chi.Router, p Parts) {
	read := router.With(Within(ReadTimeout))
	serve(read, opsapi.GetAttention, p.Attention.List)
	serve(read, opsapi.GetStatus, func(ctx context.Context, _ endpoint.None) (opsapi.Status, error) { return p.Overview.Status(ctx) })
	serve(read, opsapi.GetTrace, ByID(p.Tracer.Trace))
	serve(read, opsapi.ListAudit, p.SearchAudit)
	serve(read, opsapi.ListOperations, p.Operations.List)
	serve(read, opsapi.ShowOperation, ByID(p.Operations.Get))
	serve(read, opsapi.ListLetters, p.DeadLetters.List)
	serve(read, opsapi.ListGroups, p.DeadLetters.Groups)
	serve(read, opsapi.ShowLetter, ByID(p.DeadLetters.Show))
	serve(read, opsapi.RevealLetter, p.reveal)
	serve(read, opsapi.ListRestores, p.Reconciler.ListRestores)
	serve(read, opsapi.ListStuck, p.Stuck.List)
	serve(read, opsapi.RetryOne, p.retryOne)
	serve(read, opsapi.ListJobs, p.Jobs.List)
	serve(read, opsapi.ListSchedules, p.Jobs.Schedules)
	serve(read, opsapi.ListHeld, p.Held.List)
	serve(read, opsapi.ListWorkflows, p.Workflows.List)
	serve(read, opsapi.ShowWorkflow, p.Workflows.Show)
	serve(read, opsapi.ListUnclaimed, p.Unclaimed.List)
	router.Get("/api/tail", handle(p.tail))
	for _, action := range p.Operations.Actions {
		router.With(Within(BulkTimeout)).Post(action.Address(), p.operate(action))
	}
}

// SearchAudit also finds the actions on all that a trace of the search would show.
func (p Parts) SearchAudit(ctx context.Context, filter opsapi.AuditFilter) (web.Page[opsapi.AuditEntry], error) {
	p.Audit.Collect(ctx)
	return p.Audit.List(ctx, filter, p.Tracer.Related(ctx, filter.Search)...)
}

// operate waits for the operation and answers with its result. A caller that prefers to follow it gets the operation at once.
func (p Parts) operate(action operations.AnyAction) http.HandlerFunc {
	return handle(func(w http.ResponseWriter, r *http.Request) error {
		op, err := action.StartFromJSON(r, p.Operations, Person(r.Context()).Name)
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

func (p Parts) reveal(ctx context.Context, why opsapi.Why) (detail opsapi.LetterDetail, err error) {
	if _, err := p.DeadLetters.Reveal(ctx, Actor(ctx, why.Reason), why.ID); err != nil {
		return detail, err
	}
	return p.DeadLetters.Revealed(ctx, why.ID)
}

func (p Parts) retryOne(ctx context.Context, why opsapi.Why) (none endpoint.None, err error) {
	selection := opsapi.StuckSelection{IDs: []string{why.ID}, Intent: opsapi.Intent{Reason: why.Reason}}
	op, err := operations.Start(ctx, p.Operations, Person(ctx).Name, p.Stuck.RetryAction(), selection)
	if err == nil {
		op, err = p.Operations.Await(ctx, op.ID, ReadTimeout)
	}
	if err = cmp.Or(err, op.Err()); err == nil && op.NotDone() > 0 {
		err = web.Refuse(http.StatusConflict, "It was not retried: %s.", op.Items[0].Note)
	}
	return none, err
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
