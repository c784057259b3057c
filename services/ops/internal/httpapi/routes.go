// Package httpapi is the ops API, which orderctl calls.
package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/ops"
)

const (
	// ReadTimeout bounds a request that only looks.
	ReadTimeout = 30 * time.Second
	// BulkTimeout bounds one that may send many messages.
	BulkTimeout = time.Hour
	// tailStall ends the tail of a reader that has stopped reading, whose events would pile up in memory.
	tailStall = 5 * time.Second
)

type api struct{ *ops.Ops }

// Mount adds the routes.
func Mount(router chi.Router, o *ops.Ops) {
	a := api{o}
	read, bulk := router.With(Within(ReadTimeout)), router.With(Within(BulkTimeout))
	read.Get("/api/status", web.JSON(func(r *http.Request) (opsapi.Status, error) { return o.Status(r.Context()) }))
	read.Get("/api/trace", web.JSON(withID(o.Trace)))
	read.Get("/api/dead-letters", web.JSON(func(r *http.Request) (web.Page[opsapi.Letter], error) { return Letters(r, o) }))
	read.Get("/api/dead-letters/{id}", web.JSON(withID(o.Show)))
	read.Post("/api/dead-letters/{id}/reveal", web.JSON(a.reveal))
	bulk.Post("/api/dead-letters/replay", web.JSON(action(o.Replay, func(s opsapi.Selection) string { return s.Reason })))
	bulk.Post("/api/dead-letters/discard", web.JSON(action(o.Discard, func(s opsapi.Selection) string { return s.Reason })))
	bulk.Post("/api/reconcile", web.JSON(action(o.Reconcile, func(s opsapi.Reconcile) string { return s.Reason })))
	bulk.Post("/api/resend", web.JSON(action(o.Resend, func(s opsapi.Resend) string { return s.Reason })))
	read.Get("/api/stuck", web.JSON(func(r *http.Request) (opsapi.StuckList, error) { return Stuck(r, o) }))
	bulk.Post("/api/stuck/retry", web.JSON(action(o.RetryStuck, func(s opsapi.StuckSelection) string { return s.Reason })))
	bulk.Post("/api/stuck/discard", web.JSON(action(o.DiscardStuck, func(s opsapi.StuckSelection) string { return s.Reason })))
	read.Get("/api/held", web.JSON(func(r *http.Request) (opsapi.HeldList, error) { return Held(r, o, r.FormValue("cursor")) }))
	read.Post("/api/held/skip", web.JSON(action(o.Skip, func(s opsapi.Skip) string { return s.Reason })))
	read.Post("/api/stuck/{id}/retry", web.Handle(a.retry))
	read.Get("/api/unclaimed", web.JSON(func(r *http.Request) (opsapi.UnclaimedList, error) { return o.Unclaimed(r.Context()) }))
	read.Post("/api/unclaimed/remove", web.JSON(action(o.Remove, func(s opsapi.Remove) string { return s.Reason })))
	read.Get("/api/audit", web.JSON(func(r *http.Request) (web.Page[opsapi.AuditEntry], error) { return Audit(r, o) }))
	router.Get("/api/tail", web.Handle(a.tail))
}

// Within gives requests a time limit in place of the server's own.
func Within(limit time.Duration) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := context.WithTimeout(r.Context(), limit)
			defer cancel()
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(limit + ReadTimeout))
			next.ServeHTTP(w, r.WithContext(ctx))
		})
	}
}

func withID[T any](find func(context.Context, string) (T, error)) func(*http.Request) (T, error) {
	return func(r *http.Request) (found T, err error) {
		id, err := web.Param(r, "id")
		if err != nil {
			return found, err
		}
		return find(r.Context(), id)
	}
}

func action[Request, Result any](act func(context.Context, ops.Actor, Request) (Result, error), reason func(Request) string) func(*http.Request) (Result, error) {
	return func(r *http.Request) (result Result, err error) {
		request, err := web.Decode[Request](r)
		if err != nil {
			return result, err
		}
		return act(r.Context(), Actor(r, reason(request)), request)
	}
}

// Filter reads a filter from the query or the form.
func Filter(r *http.Request) opsapi.Filter {
	return opsapi.Filter{Queue: r.FormValue("queue"), Cause: r.FormValue("cause"), Type: r.FormValue("type"), Error: r.FormValue("error")}
}

// Letters returns the page of the parking lot that a request asks for.
func Letters(r *http.Request, o *ops.Ops) (page web.Page[opsapi.Letter], err error) {
	paging, err := web.ReadPaging(r, math.MaxInt64, web.ParseInt)
	if err != nil {
		return page, err
	}
	letters, err := o.Letters(r.Context(), Filter(r), cmp.Or(r.FormValue("state"), opsapi.Parked), paging.Cursor, paging.Fetch())
	return web.NewPage(paging, letters, func(l opsapi.Letter) (opsapi.Letter, int64) { return l, l.ID }), err
}

// Audit returns the page of the audit log that a request asks for.
func Audit(r *http.Request, o *ops.Ops) (page web.Page[opsapi.AuditEntry], err error) {
	paging, err := web.ReadPaging(r, math.MaxInt64, web.ParseInt)
	if err != nil {
		return page, err
	}
	actor, err := web.Param(r, "actor")
	if err != nil {
		return page, err
	}
	entries, err := o.Audit(r.Context(), actor, paging.Cursor, paging.Fetch())
	return web.NewPage(paging, entries, func(e opsapi.AuditEntry) (opsapi.AuditEntry, int64) { return e, e.ID }), err
}

func (a api) reveal(r *http.Request) (opsapi.LetterDetail, error) {
	why, err := web.Decode[opsapi.Why](r)
	if err != nil {
		return opsapi.LetterDetail{}, err
	}
	return withID(func(ctx context.Context, id string) (opsapi.LetterDetail, error) {
		return a.Reveal(ctx, Actor(r, why.Reason), id)
	})(r)
}

func (a api) retry(w http.ResponseWriter, r *http.Request) error {
	why, err := web.Decode[opsapi.Why](r)
	if err == nil {
		err = RetryOne(r, a.Ops, Actor(r, why.Reason))
	}
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (a api) tail(w http.ResponseWriter, r *http.Request) error {
	control, started := http.NewResponseController(w), false
	err := a.Tail(r.Context(), func() {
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
