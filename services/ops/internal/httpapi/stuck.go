package httpapi

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/ops"
)

// StuckFilter reads a filter from the query or the form.
func StuckFilter(r *http.Request) opsapi.StuckFilter {
	return opsapi.StuckFilter{Service: r.FormValue("service"), Kind: r.FormValue("kind"), Error: r.FormValue("error")}
}

// Stuck returns the page of stuck work that a request asks for. Without a limit it is the largest.
func Stuck(r *http.Request, o *ops.Ops) (opsapi.StuckList, error) {
	paging, err := web.ReadPaging(r, ops.StuckCursor{}, ops.ParseStuckCursor)
	if err != nil {
		return opsapi.StuckList{}, err
	}
	if !r.URL.Query().Has("limit") {
		paging.Limit = web.MaxLimit
	}
	return o.Stuck(r.Context(), StuckFilter(r), paging)
}

// Held returns the page of held aggregates after the cursor.
func Held(r *http.Request, o *ops.Ops, cursor string) (opsapi.HeldList, error) {
	paging, err := web.ReadPaging(r, cursor, func(string) (string, error) { return cursor, nil })
	if err != nil {
		return opsapi.HeldList{}, err
	}
	return o.Held(r.Context(), paging)
}

// RetryOne retries the stuck work whose id is in the path.
func RetryOne(r *http.Request, o *ops.Ops, by ops.Actor) error {
	outcome, err := o.RetryStuck(r.Context(), by, opsapi.StuckSelection{IDs: []string{chi.URLParam(r, "id")}})
	if err == nil && outcome.Counts[opsapi.Refused] > 0 {
		return web.Refuse(http.StatusConflict, "It was not retried: %s.", outcome.Items[0].Note)
	}
	return err
}
