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
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent"
	"example.com/orderflow/services/order/internal/orders"
)

type api struct {
	book               *orders.Book
	keys               *idempotent.Keys
	turns              *turns
	replays, conflicts prometheus.Counter
}

// Mount adds the routes.
func Mount(router chi.Router, book *orders.Book, keys *idempotent.Keys, metrics prometheus.Registerer) {
	a := api{
		book:  book,
		keys:  keys,
		turns: &turns{lines: map[uuid.UUID]*line{}},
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
	request, err := identify[orderV1](r, order)
	if err != nil {
		return err
	}
	return a.write(w, r, request, http.StatusCreated, func(tx messaging.Tx) (events.Order, error) {
		return orders.Place(r.Context(), tx, order)
	})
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
	request, err := identify[patchV1](r, patch)
	if err != nil {
		return err
	}
	leave, err := a.turns.take(r.Context(), orderID(r))
	if err != nil {
		return err
	}
	defer leave()
	return a.write(w, r, request, http.StatusOK, func(tx messaging.Tx) (events.Order, error) {
		return orders.Apply(r.Context(), tx, orderID(r), ifMatch{r.Header.Values("If-Match"), change})
	})
}

// write commits the change with the request's idempotency key, and answers with the order.
func (a api) write(w http.ResponseWriter, r *http.Request, request idempotent.Request, status int, do func(messaging.Tx) (events.Order, error)) error {
	err := idempotent.Serve(a.keys, w, r, request, idempotent.Change[events.Order]{
		Do: do, Status: status, SharedTx: true,
		Header: func(order events.Order, header http.Header) {
			header.Set("ETag", etag(order))
			if status == http.StatusCreated {
				header.Set("Location", "/orders/"+order.ID)
			}
		},
	})
	switch {
	case errors.Is(err, idempotent.ErrKeyReused):
		a.conflicts.Inc()
	case w.Header().Get("Idempotent-Replayed") != "":
		a.replays.Inc()
	}
	return explain(err)
}

func (a api) get(w http.ResponseWriter, r *http.Request) error {
	order, err := a.book.Get(r.Context(), orderID(r))
	if err != nil {
		return explain(err)
	}
	// With no newline after it, so that these are the very bytes of the order's event.
	body, err := orders.JSON(order)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("ETag", etag(order))
	_, _ = w.Write(body)
	return nil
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

// explain turns the errors of package orders into problems.
func explain(err error) error {
	var state *orders.StateError
	switch {
	case errors.Is(err, orders.ErrNotFound):
		return web.Refuse(http.StatusNotFound, "No order has this id.")
	case errors.As(err, &state):
		problem := web.Refuse(http.StatusConflict, "Cannot %s: it is %s. Allowed moves: %s.",
			state.Wanted, state.Current, cmp.Or(strings.Join(state.Allowed(), ", "), "none"))
		problem.Extensions = map[string]any{"current_status": state.Current, "allowed_moves": state.Allowed()}
		return problem
	}
	return err
}
