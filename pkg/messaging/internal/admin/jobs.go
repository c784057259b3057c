package admin

import (
	"net/http"
	"slices"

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
