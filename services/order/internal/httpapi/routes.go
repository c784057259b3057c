// Package httpapi is the Order API: it turns requests into calls on the order book, and results into answers.
package httpapi

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/order/internal/orders"
)

type api struct {
	book               *orders.Book
	replays, conflicts prometheus.Counter
}

// Mount adds the routes.
func Mount(router chi.Router, book *orders.Book, metrics prometheus.Registerer) {
	a := api{
		book: book,
		replays: promauto.With(metrics).NewCounter(prometheus.CounterOpts{
			Name: "order_idempotent_replays_total", Help: "Repeated requests that got their first answer.",
		}),
		conflicts: promauto.With(metrics).NewCounter(prometheus.CounterOpts{
			Name: "order_idempotency_conflicts_total", Help: "Requests refused because their key belongs to another request.",
		}),
	}
	router = router.With(paceLargeBodies())
	router.Post("/orders", web.Handle(a.create))
	router.Get("/orders", web.JSON(a.list))
	router.Get("/orders/{id}", web.Handle(a.get))
	router.Patch("/orders/{id}", web.Handle(a.patch))
	for _, move := range orders.Moves() {
		router.Post("/orders/{id}/"+move.Name, web.Handle(a.move(move)))
	}
}

func (a api) create(w http.ResponseWriter, r *http.Request) error {
	order, err := readBody(r, (*reader).order)
	if err != nil {
		return err
	}
	key, err := idempotencyKey[orderV1](r, order)
	if err != nil {
		return err
	}
	result, err := a.book.Place(r.Context(), key, order)
	if err == nil {
		w.Header().Set("Location", "/orders/"+result.Order.ID)
	}
	return a.answer(w, http.StatusCreated, result, err)
}

func (a api) patch(w http.ResponseWriter, r *http.Request) error {
	patch, err := readBody(r, (*reader).patch)
	if err != nil {
		return err
	}
	return a.change(w, r, patch)
}

func (a api) move(move orders.Move) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := readNoBody(r); err != nil {
			return err
		}
		return a.change(w, r, move)
	}
}

func (a api) change(w http.ResponseWriter, r *http.Request, change orders.Change) error {
	// The path says which move it is, so only a patch adds anything to the key's hash.
	patch, _ := change.(orders.Patch)
	key, err := idempotencyKey[patchV1](r, patch)
	if err != nil {
		return err
	}
	result, err := a.book.Change(r.Context(), key, orderID(r), ifMatch{r.Header.Values("If-Match"), change})
	return a.answer(w, http.StatusOK, result, err)
}

func (a api) get(w http.ResponseWriter, r *http.Request) error {
	order, err := a.book.Get(r.Context(), orderID(r))
	return a.answer(w, http.StatusOK, orders.Result{Order: order}, err)
}

func (a api) list(r *http.Request) (page web.Page[events.Order], err error) {
	paging, err := web.ReadPaging(r, uuid.Max, uuid.Parse)
	if err != nil {
		return page, err
	}
	status := events.Status(r.URL.Query().Get("status"))
	if !slices.Contains([]events.Status{"", events.Created, events.Paid, events.Shipped, events.Delivered, events.Cancelled}, status) {
		return page, web.Refuse(http.StatusBadRequest, "status must be created, paid, shipped, delivered or cancelled.")
	}
	found, full, err := a.book.List(r.Context(), status, paging.Cursor, paging.Fetch())
	if full && len(found) > 1 { // the last is left for the next page, as it would be at the limit
		paging.Limit = len(found) - 1
	}
	return web.NewPage(paging, found, func(order events.Order) (events.Order, uuid.UUID) {
		return order, uuid.MustParse(order.ID)
	}), err
}

// orderID returns the nil UUID, which no order has, for a path that holds none.
func orderID(r *http.Request) uuid.UUID {
	id, err := uuid.Parse(chi.URLParam(r, "id"))
	if err != nil {
		return uuid.Nil
	}
	return id
}

func (a api) answer(w http.ResponseWriter, status int, result orders.Result, err error) error {
	var state *orders.StateError
	switch {
	case errors.Is(err, orders.ErrNotFound):
		return web.Refuse(http.StatusNotFound, "No order has this id.")
	case errors.Is(err, orders.ErrKeyReused):
		a.conflicts.Inc()
		return web.Refuse(http.StatusUnprocessableEntity, "This Idempotency-Key was used with another method, path or body.")
	case errors.As(err, &state):
		problem := web.Refuse(http.StatusConflict, "Cannot %s: it is %s. Allowed moves: %s.",
			state.Wanted, state.Current, cmp.Or(strings.Join(state.Allowed(), ", "), "none"))
		problem.Extensions = map[string]any{"current_status": state.Current, "allowed_moves": state.Allowed()}
		return problem
	case err != nil:
		return err
	}
	// With no newline after it, so that these are the very bytes of the order's event.
	body, err := orders.JSON(result.Order)
	if err != nil {
		return err
	}
	if result.FirstAnswer != nil {
		body = result.FirstAnswer
		a.replays.Inc()
		w.Header().Set("Idempotent-Replayed", "true")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("ETag", etag(result.Order))
	w.WriteHeader(status)
	_, _ = w.Write(body)
	return nil
}
