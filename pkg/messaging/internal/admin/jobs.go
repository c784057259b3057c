package admin

import (
	"context"
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
)

func (a api) jobsStatus(r *http.Request) (adminapi.JobsStatus, error) {
	return a.Jobs.Status(r.Context())
}

func (a api) searchJobs(r *http.Request) ([]adminapi.Job, error) {
	search, err := web.Decode[adminapi.JobSearch](r)
	if err != nil {
		return nil, err
	}
	unusable := func(id string) bool { return id == "" || !text.Storable(id) }
	if len(search.IDs) > adminapi.MaxBatch || slices.ContainsFunc(search.IDs, unusable) {
		return nil, web.Refuse(http.StatusUnprocessableEntity, "Name at most %d ids, none empty or with NUL.", adminapi.MaxBatch)
	}
	return a.Jobs.Search(r.Context(), search.IDs)
}

func (a api) listStuckJobs(r *http.Request) (page web.Page[adminapi.Job], err error) {
	paging, err := web.ReadPaging(r, uuid.Nil, uuid.Parse)
	if err != nil {
		return page, err
	}
	stuck, err := a.Jobs.ListStuck(r.Context(), paging.Cursor, paging.Fetch())
	return web.NewPage(paging, stuck, func(job adminapi.Job) (adminapi.Job, uuid.UUID) {
		return job, uuid.MustParse(job.ID)
	}), err
}

func (a api) listJobs(r *http.Request) (list adminapi.JobList, err error) {
	paging, err := web.ReadPaging(r, uuid.Nil, uuid.Parse)
	if err != nil {
		return list, err
	}
	filter, err := web.Decode[adminapi.JobFilter](r)
	if err != nil {
		return list, err
	}
	if !text.Storable(filter.Kind + filter.State + filter.Destination + filter.Key) {
		return list, web.Refuse(http.StatusUnprocessableEntity, "A filter holds NUL.")
	}
	return a.Jobs.List(r.Context(), filter, paging)
}

// steerJob serves an action on one job, which must be in one of those states.
func steerJob(states string, act func(context.Context, uuid.UUID) (changed int64, err error)) http.HandlerFunc {
	return web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		id, _ := uuid.Parse(chi.URLParam(r, "id"))
		changed, err := act(r.Context(), id)
		if err == nil && changed == 0 {
			return web.Refuse(http.StatusNotFound, "No job with this id is %s.", states)
		}
		return answerDone(w, err)
	})
}

// steerKind serves the pausing or the resuming of a kind.
func steerKind(ifUnchanged string, act func(context.Context, adminapi.Pause) (changed int64, err error)) http.HandlerFunc {
	return web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		pause, err := web.Decode[adminapi.Pause](r)
		if err != nil {
			return err
		}
		if pause.Kind == "" || !text.Storable(pause.Kind+pause.Destination+pause.By+pause.Reason) {
			return web.Refuse(http.StatusUnprocessableEntity, "Name a kind, and send no NUL.")
		}
		changed, err := act(r.Context(), pause)
		if err == nil && changed == 0 {
			return web.Refuse(http.StatusNotFound, "%s", ifUnchanged)
		}
		return answerDone(w, err)
	})
}
