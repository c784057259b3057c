package httpapi

import (
	"cmp"
	"math"
	"net/http"
	"strconv"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/stuck"
)

// The API and the console read the same parameters, from the query or the form. Where a page has two lists, each names
// the parameter that holds its cursor.

// Filter reads a filter of dead letters.
func Filter(r *http.Request) opsapi.Filter {
	return opsapi.Filter{
		Queue: r.FormValue("queue"), Cause: r.FormValue("cause"), Type: r.FormValue("type"), Error: r.FormValue("error"),
		Group: r.FormValue("group"), Search: r.FormValue("search"),
	}
}

// AuditFilter reads a filter of the audit log.
func AuditFilter(r *http.Request) opsapi.AuditFilter {
	return opsapi.AuditFilter{
		Actor: r.FormValue("actor"), Action: r.FormValue("action"), Queue: r.FormValue("queue"), Search: r.FormValue("search"),
	}
}

// StuckFilter reads a filter of stuck work.
func StuckFilter(r *http.Request) opsapi.StuckFilter {
	return opsapi.StuckFilter{Service: r.FormValue("service"), Kind: r.FormValue("kind"), Error: r.FormValue("error")}
}

// ListLetters returns a page of the parking lot.
func (p Parts) ListLetters(r *http.Request) (opsapi.LetterList, error) {
	paging, err := web.ReadPaging(r, math.MaxInt64, web.ParseInt)
	if err != nil {
		return opsapi.LetterList{}, err
	}
	return p.DeadLetters.List(r.Context(), Filter(r), cmp.Or(r.FormValue("state"), opsapi.Parked), paging)
}

// ListGroups returns a page of the parking lot's causes.
func (p Parts) ListGroups(r *http.Request, cursorName string) (opsapi.GroupList, error) {
	seen, err := strconv.ParseUint(cmp.Or(r.FormValue(cursorName), "0"), 10, 30)
	if err != nil {
		return opsapi.GroupList{}, web.Refuse(http.StatusBadRequest, "%s must be the next_cursor of an earlier page.", cursorName)
	}
	paging, err := pagingFrom(r, int32(seen))
	if err != nil {
		return opsapi.GroupList{}, err
	}
	return p.DeadLetters.Groups(r.Context(), paging)
}

// ListAudit returns a page of the audit log.
func (p Parts) ListAudit(r *http.Request) (page web.Page[opsapi.AuditEntry], err error) {
	paging, err := web.ReadPaging(r, math.MaxInt64, web.ParseInt)
	if err != nil {
		return page, err
	}
	return p.Audit.List(r.Context(), AuditFilter(r), paging)
}

// ListStuck returns a page of stuck work. Without a limit it is the largest.
func (p Parts) ListStuck(r *http.Request) (opsapi.StuckList, error) {
	paging, err := web.ReadPaging(r, stuck.Cursor{}, stuck.ParseCursor)
	if err != nil {
		return opsapi.StuckList{}, err
	}
	if !r.URL.Query().Has("limit") {
		paging.Limit = web.MaxLimit
	}
	return p.Stuck.List(r.Context(), StuckFilter(r), paging)
}

// ListHeld returns a page of held aggregates.
func (p Parts) ListHeld(r *http.Request, cursorName string) (opsapi.HeldList, error) {
	paging, err := pagingFrom(r, r.FormValue(cursorName))
	if err != nil {
		return opsapi.HeldList{}, err
	}
	return p.Held.List(r.Context(), paging)
}

func pagingFrom[K any](r *http.Request, cursor K) (web.Paging[K], error) {
	return web.ReadPaging(r, cursor, func(string) (K, error) { return cursor, nil })
}
