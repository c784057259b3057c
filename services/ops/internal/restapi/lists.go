package restapi

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/stuck"
)

// The API and the console read the same parameters, from the query or the form. Where a page has two lists, each names
// the parameter that holds its cursor.

// Field reads a parameter without the spaces around it.
func Field(r *http.Request, name string) string { return strings.TrimSpace(r.FormValue(name)) }

// Filter reads a filter of dead letters.
func Filter(r *http.Request) opsapi.Filter {
	return opsapi.Filter{
		Queue: Field(r, "queue"), Cause: Field(r, "cause"), Type: Field(r, "type"), Error: Field(r, "error"),
		Group: Field(r, "group"), Search: Field(r, "search"),
	}
}

// AuditFilter reads a filter of the audit log.
func AuditFilter(r *http.Request) opsapi.AuditFilter {
	return opsapi.AuditFilter{
		Actor: Field(r, "actor"), Action: Field(r, "action"), Queue: Field(r, "queue"), Search: Field(r, "search"),
		From: Field(r, "from"), To: Field(r, "to"),
	}
}

// StuckFilter reads a filter of stuck work.
func StuckFilter(r *http.Request) opsapi.StuckFilter {
	return opsapi.StuckFilter{Service: Field(r, "service"), Kind: Field(r, "kind"), Error: Field(r, "error")}
}

// ListLetters returns a page of the parking lot.
func (p Parts) ListLetters(r *http.Request) (opsapi.LetterList, error) {
	paging, err := web.ReadPaging(r, math.MaxInt64, web.ParseInt)
	if err != nil {
		return opsapi.LetterList{}, err
	}
	return p.DeadLetters.List(r.Context(), Filter(r), cmp.Or(Field(r, "state"), opsapi.Parked), paging)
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
	p.Audit.Collect(r.Context())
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

// ListJobs returns a page of the jobs that have not ended.
func (p Parts) ListJobs(r *http.Request) (opsapi.JobList, error) {
	paging, err := pagingFrom(r, r.FormValue("cursor"))
	if err != nil {
		return opsapi.JobList{}, err
	}
	filter := opsapi.JobFilter{Service: Field(r, "service"), JobFilter: adminapi.JobFilter{
		Kind: Field(r, "kind"), State: Field(r, "state"), Destination: Field(r, "destination"), Key: Field(r, "key"), Headers: map[string]string{},
	}}
	if !text.Storable(filter.Kind + filter.Destination + filter.Key + paging.Cursor + strings.Join(r.Form["header"], "")) {
		return opsapi.JobList{}, web.Refuse(http.StatusBadRequest, "A filter holds NUL or bytes that are not UTF-8.")
	}
	for _, header := range r.Form["header"] {
		if name, value, isPair := strings.Cut(header, "="); isPair {
			filter.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		} else if strings.TrimSpace(header) != "" {
			return opsapi.JobList{}, web.Refuse(http.StatusBadRequest, "Write a header as its name, an equals sign and its value, such as tenant=acme.")
		}
	}
	return p.Jobs.List(r.Context(), filter, paging)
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
