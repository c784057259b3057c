package notifications

import (
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/notification/internal/store"
)

// Mount adds the public routes, and those through which ops shows and retries failed emails.
func (s *Sender) Mount(public, admin chi.Router) {
	public.Get("/notifications", web.JSON(s.list))
	admin.Get("/emails/failed", web.JSON(s.listFailed))
	admin.Post("/emails/failed/{id}/retry", web.Handle(s.retry))
}

type notification struct {
	ID        uuid.UUID `json:"id"`
	OrderID   string    `json:"order_id"`
	Status    string    `json:"status"`
	Attempts  int32     `json:"attempts"`
	LastError string    `json:"last_error,omitempty"`
}

func (s *Sender) list(r *http.Request) (page web.Page[notification], err error) {
	paging, err := web.ReadPaging(r, uuid.Max, uuid.Parse)
	if err != nil {
		return page, err
	}
	orderID, err := web.Param(r, "order_id")
	if err != nil {
		return page, err
	}
	if orderID != "" {
		rows, err := s.queries.ListForOrder(r.Context(), store.ListForOrderParams{OrderID: orderID, Before: paging.Cursor})
		return web.NewPage(paging, rows, func(row store.ListForOrderRow) (notification, uuid.UUID) { return notification(row), row.ID }), err
	}
	rows, err := s.queries.ListNotifications(r.Context(), store.ListNotificationsParams{Before: paging.Cursor, MaxRows: paging.Fetch()})
	return web.NewPage(paging, rows, func(row store.ListNotificationsRow) (notification, uuid.UUID) { return notification(row), row.ID }), err
}

type failedEmail struct {
	ID        string `json:"id"`
	OrderID   string `json:"order_id"`
	Attempts  int32  `json:"attempts"`
	LastError string `json:"last_error"`
}

func (s *Sender) listFailed(r *http.Request) (page web.Page[failedEmail], err error) {
	paging, err := web.ReadPaging(r, uuid.Max, uuid.Parse)
	if err != nil {
		return page, err
	}
	rows, err := s.queries.ListFailed(r.Context(), store.ListFailedParams{Before: paging.Cursor, MaxRows: paging.Fetch()})
	return web.NewPage(paging, rows, func(row store.ListFailedRow) (failedEmail, uuid.UUID) {
		return failedEmail{ID: row.ID.String(), OrderID: row.OrderID, Attempts: row.Attempts, LastError: row.LastError}, row.ID
	}), err
}

func (s *Sender) retry(w http.ResponseWriter, r *http.Request) error {
	id, _ := uuid.Parse(chi.URLParam(r, "id"))
	changed, err := s.queries.RetryFailed(r.Context(), id)
	if err != nil {
		return err
	}
	if changed == 0 {
		return web.Refuse(http.StatusNotFound, "No failed email has this id.")
	}
	s.wake.Notify()
	w.WriteHeader(http.StatusNoContent)
	return nil
}
