package inspect

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/web"
)

type api struct {
	queries *store.Queries
	retried func()
}

// Handler serves the routes under /jobs/ in api/admin.yaml. They never show a job's key or arguments.
func Handler(token string, queries *store.Queries, retried func()) http.Handler {
	router := web.NewRouter()
	if token == "" {
		return router
	}
	a := api{queries: queries, retried: retried}
	router.Use(web.RequireToken(token))
	router.Get("/jobs/status", web.JSON(func(r *http.Request) (adminapi.JobsStatus, error) {
		return status(r.Context(), queries)
	}))
	router.Post("/jobs/search", web.JSON(a.search))
	router.Get("/jobs/stuck", web.JSON(a.listStuck))
	router.Post("/jobs/stuck/{id}/retry", web.Handle(a.retry))
	router.Post("/jobs/stuck/{id}/discard", web.Handle(a.discard))
	return router
}

func (a api) search(r *http.Request) ([]adminapi.Job, error) {
	search, err := web.Decode[adminapi.JobSearch](r)
	if err != nil {
		return nil, err
	}
	unusable := func(id string) bool { return id == "" || !text.Storable(id) }
	if len(search.IDs) > adminapi.MaxBatch || slices.ContainsFunc(search.IDs, unusable) {
		return nil, web.Refuse(http.StatusUnprocessableEntity, "Name at most %d ids, none empty or with NUL.", adminapi.MaxBatch)
	}
	params := store.FindJobsParams{AggregateIds: search.IDs, CausationIds: search.IDs, MaxRows: adminapi.MaxBatch}
	for _, id := range search.IDs {
		if parsed, err := uuid.Parse(id); err == nil {
			params.Ids = append(params.Ids, parsed)
		}
	}
	rows, err := a.queries.FindJobs(r.Context(), params)
	if err != nil {
		return nil, err
	}
	return a.withLedgers(r, rows)
}

func (a api) withLedgers(r *http.Request, rows []store.FindJobsRow) ([]adminapi.Job, error) {
	var ids []uuid.UUID
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	attempts, err := a.queries.ListAttempts(r.Context(), ids)
	if err != nil {
		return nil, err
	}
	ledgers := map[uuid.UUID][]adminapi.JobAttempt{}
	for _, row := range attempts {
		ledgers[row.JobID] = append(ledgers[row.JobID], adminapi.JobAttempt{
			Number: row.Attempt, StartedAt: row.StartedAt, FinishedAt: row.FinishedAt, Outcome: row.Outcome, Error: row.Error,
		})
	}
	unknown, err := unknownKinds(r.Context(), a.queries)
	if err != nil {
		return nil, err
	}
	found := make([]adminapi.Job, len(rows))
	for i, row := range rows {
		found[i] = show(row, unknown)
		found[i].Ledger = ledgers[row.ID]
	}
	return found, a.explainPauses(r, found)
}

// explainPauses gives each paused job its destination's last answer, since it may have had none of its own.
func (a api) explainPauses(r *http.Request, jobs []adminapi.Job) error {
	paused := map[string][]*adminapi.Job{}
	for i, job := range jobs {
		if job.State == adminapi.JobPaused && job.Error == "" {
			paused[job.Destination] = append(paused[job.Destination], &jobs[i])
		}
	}
	if len(paused) == 0 {
		return nil
	}
	pauses, err := a.queries.PauseReasons(r.Context(), slices.Collect(maps.Keys(paused)))
	for _, pause := range pauses {
		for _, job := range paused[pause.Destination] {
			job.Error = pause.Reason
		}
	}
	return err
}

func (a api) listStuck(r *http.Request) (page web.Page[adminapi.Job], err error) {
	paging, err := web.ReadPaging(r, uuid.Nil, uuid.Parse)
	if err != nil {
		return page, err
	}
	unknown, err := unknownKinds(r.Context(), a.queries)
	if err != nil {
		return page, err
	}
	rows, err := a.queries.ListStuck(r.Context(), store.ListStuckParams{
		After: paging.Cursor, UnknownKinds: unknown, MaxRows: paging.Fetch(),
	})
	return web.NewPage(paging, rows, func(row store.ListStuckRow) (adminapi.Job, uuid.UUID) {
		return show(store.FindJobsRow(row), unknown), row.ID
	}), err
}

func show(row store.FindJobsRow, unknownKinds []string) adminapi.Job {
	job := adminapi.Job{
		ID:            row.ID.String(),
		Kind:          row.Kind,
		Destination:   row.Destination,
		State:         row.State,
		Attempts:      row.Attempts,
		Unknown:       row.Unknown,
		Error:         row.LastError,
		AggregateID:   row.AggregateID,
		CorrelationID: row.CorrelationID,
		CausationID:   row.CausationID,
		CreatedAt:     row.CreatedAt,
		FirstDueAt:    row.FirstDueAt,
		DueAt:         row.DueAt,
		EndedAt:       row.EndedAt,
	}
	if row.State == adminapi.JobWaiting && row.NotBefore != nil {
		job.Error = fmt.Sprintf("asked to wait until %s: %s", row.NotBefore.UTC().Format(time.RFC3339), row.LastError)
	}
	live := row.EndedAt == nil && row.State != adminapi.JobParked
	if live && slices.Contains(unknownKinds, row.Kind) {
		job.Orphaned, job.Error = true, fmt.Sprintf("no running replica knows the kind %q", row.Kind)
	}
	return job
}

func (a api) retry(w http.ResponseWriter, r *http.Request) error {
	id, _ := uuid.Parse(chi.URLParam(r, "id"))
	changed, err := a.queries.Retry(r.Context(), id)
	a.retried()
	return answer(w, changed, err)
}

func (a api) discard(w http.ResponseWriter, r *http.Request) error {
	id, _ := uuid.Parse(chi.URLParam(r, "id"))
	unknown, err := unknownKinds(r.Context(), a.queries)
	if err != nil {
		return err
	}
	changed, err := a.queries.Discard(r.Context(), store.DiscardParams{ID: id, UnknownKinds: unknown})
	return answer(w, changed, err)
}

func answer(w http.ResponseWriter, changed int64, err error) error {
	if err != nil {
		return err
	}
	if changed == 0 {
		return web.Refuse(http.StatusNotFound, "No parked job has this id.")
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
