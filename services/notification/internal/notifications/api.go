package notifications

import (
	"context"
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/notification/internal/store"
)

// The states of a notification.
const (
	pending = "pending"
	sending = "sending"
	sent    = "sent"
	failed  = "failed"
)

type api struct {
	queries *store.Queries
	bus     *messaging.Bus
	jobs    *jobs.Runner
}

// Mount adds the public route, and those through which an ops that knows no jobs shows and retries failed emails.
func Mount(app *service.App) {
	a := api{queries: store.New(app.Pool), bus: app.Bus, jobs: app.Jobs}
	app.Router.Get("/notifications", web.JSON(a.list))
	app.Admin.Get("/emails/failed", web.JSON(a.listFailed))
	app.Admin.Post("/emails/failed/{id}/retry", web.Handle(a.retry))
}

type notification struct {
	ID        uuid.UUID `json:"id"`
	OrderID   string    `json:"order_id"`
	Status    string    `json:"status"`
	Attempts  int32     `json:"attempts"`
	LastError string    `json:"last_error,omitempty"`
}

type row interface {
	store.ListForOrderRow | store.ListNotificationsRow | store.ListFailedRow
}

func (a api) list(r *http.Request) (page web.Page[notification], err error) {
	ctx := r.Context()
	paging, err := web.ReadPaging(r, uuid.Max, uuid.Parse)
	if err != nil {
		return page, err
	}
	orderID, err := web.Param(r, "order_id")
	if err != nil {
		return page, err
	}
	if orderID != "" {
		rows, err := a.queries.ListForOrder(ctx, store.ListForOrderParams{OrderID: orderID, Before: paging.Cursor})
		return a.withJobs(ctx, pageOf(paging, rows), err)
	}
	rows, err := a.queries.ListNotifications(ctx, store.ListNotificationsParams{Before: paging.Cursor, MaxRows: paging.Fetch()})
	return a.withJobs(ctx, pageOf(paging, rows), err)
}

func pageOf[Row row](paging web.Paging[uuid.UUID], rows []Row) web.Page[notification] {
	return web.NewPage(paging, rows, func(r Row) (notification, uuid.UUID) { return notification(r), notification(r).ID })
}

// withJobs brings unsent notifications up to date from their jobs, which spares each attempt a write of its own.
func (a api) withJobs(ctx context.Context, page web.Page[notification], err error) (web.Page[notification], error) {
	var unsent []uuid.UUID
	for _, n := range page.Items {
		if n.Status != sent {
			unsent = append(unsent, n.ID)
		}
	}
	if err != nil || unsent == nil {
		return page, err
	}
	statuses := map[jobs.State]string{
		jobs.Waiting: pending, jobs.Paused: pending, jobs.Running: sending,
		jobs.Done: sent, jobs.Parked: failed, jobs.Discarded: failed,
	}
	found, err := a.jobs.Find(ctx, unsent...)
	for i, n := range page.Items {
		job, known := found[n.ID]
		if erased := n.Status == failed && job.State == jobs.Done; known && !erased {
			n.Status, n.Attempts, n.LastError = statuses[job.State], n.Attempts+int32(job.Attempts), job.LastError
			page.Items[i] = n
		}
	}
	return page, err
}

type failedEmail struct {
	ID        uuid.UUID `json:"id"`
	OrderID   string    `json:"order_id"`
	Attempts  int32     `json:"attempts"`
	LastError string    `json:"last_error"`
}

func (a api) listFailed(r *http.Request) (web.Page[failedEmail], error) {
	paging, err := web.ReadPaging(r, uuid.Max, uuid.Parse)
	if err != nil {
		return web.Page[failedEmail]{}, err
	}
	rows, err := a.queries.ListFailed(r.Context(), store.ListFailedParams{Before: paging.Cursor, MaxRows: paging.Fetch()})
	all, err := a.withJobs(r.Context(), pageOf(paging, rows), err)
	page := web.Page[failedEmail]{Items: []failedEmail{}, NextCursor: all.NextCursor}
	retried := func(n notification) bool { return n.Status != failed }
	for _, n := range slices.DeleteFunc(all.Items, retried) {
		page.Items = append(page.Items, failedEmail{ID: n.ID, OrderID: n.OrderID, Attempts: n.Attempts, LastError: n.LastError})
	}
	return page, err
}

func (a api) retry(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	id, _ := uuid.Parse(chi.URLParam(r, "id"))
	err := a.bus.InTx(ctx, func(tx messaging.Tx) error {
		// A row that has not been taken over yet has no job, and gets a waiting one when it is.
		hasNoJob, err := store.New(tx).RetryFailed(ctx, id)
		if err != nil {
			return err
		}
		retried, err := jobs.Retry(ctx, tx, id)
		if err == nil && !retried && !slices.Contains(hasNoJob, true) {
			return web.Refuse(http.StatusNotFound, "No failed email has this id.")
		}
		return err
	})
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
