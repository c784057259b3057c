package notifications

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"example.com/orderflow/pkg/jobs"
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
	jobs    *jobs.Runner
}

// Mount adds the route.
func Mount(app *service.App) {
	a := api{queries: store.New(app.Pool), jobs: app.Jobs}
	app.Router.Get("/notifications", web.JSON(a.list))
}

type notification struct {
	ID        uuid.UUID `json:"id"`
	OrderID   string    `json:"order_id"`
	Status    string    `json:"status"`
	Attempts  int32     `json:"attempts"`
	LastError string    `json:"last_error,omitempty"`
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

func pageOf[Row store.ListForOrderRow | store.ListNotificationsRow](paging web.Paging[uuid.UUID], rows []Row) web.Page[notification] {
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
