package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/examples/checkout/checkout/internal/store"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

const maxNote = 1000

type api struct {
	workflow
	queries *store.Queries
}

type view struct {
	OrderID       string  `json:"order_id"`
	State         string  `json:"state"`
	Reason        string  `json:"reason,omitempty"`
	Cause         string  `json:"cause,omitempty"`
	Review        string  `json:"review,omitempty"`
	Steps         []step  `json:"steps"`
	OrderVersions []int64 `json:"order_versions"`
}

func viewOf(c *checkout) view {
	return view{c.OrderID, c.state(), c.Reason, c.Declined, cmp.Or(c.Review, c.Oversold), c.Steps, c.OrderVersions}
}

func (a api) get(r *http.Request) (view, error) {
	id, err := web.Param(r, "order_id")
	if err != nil {
		return view{}, err
	}
	stored, err := a.queries.GetCheckout(r.Context(), id)
	if err != nil {
		return view{}, explain(err)
	}
	var c checkout
	err = json.Unmarshal(stored, &c)
	return viewOf(&c), err
}

// list is how an operator finds the checkouts in review.
func (a api) list(r *http.Request) (page web.Page[store.ListCheckoutsRow], err error) {
	paging, err := web.ReadPaging(r, "", func(string) (string, error) { return web.Param(r, "cursor") })
	if err != nil {
		return page, err
	}
	state := r.URL.Query().Get("state")
	if state != "review" && state != "running" {
		return page, web.Refuse(http.StatusBadRequest, "state must be review or running.")
	}
	rows, err := a.queries.ListCheckouts(r.Context(), store.ListCheckoutsParams{State: state, After: paging.Cursor, MaxRows: paging.Fetch()})
	return web.NewPage(paging, rows, func(row store.ListCheckoutsRow) (store.ListCheckoutsRow, string) { return row, row.OrderID }), err
}

// settle takes no body, or one with a note of what was done.
func (a api) settle(r *http.Request) (settled view, err error) {
	id, err := web.Param(r, "order_id")
	if err != nil {
		return settled, err
	}
	body, err := web.Body(r)
	if err != nil {
		return settled, err
	}
	var request struct {
		Note           string
		PaidByCheckout *bool `json:"paid_by_checkout"`
	}
	if len(body) > 0 && json.Unmarshal(body, &request) != nil || len(request.Note) > maxNote {
		return settled, web.Refuse(http.StatusBadRequest, `The body must be empty, or JSON with a "note" of at most %d bytes and a boolean "paid_by_checkout".`, maxNote)
	}

	err = a.bus.InTx(r.Context(), func(tx messaging.Tx) error {
		var refusal error
		err := a.advance(r.Context(), tx, id, "settled by a person: "+request.Note, func(c *checkout) {
			refusal, settled = c.settle(request.PaidByCheckout), viewOf(c)
		})
		if refusal != nil {
			return web.Refuse(http.StatusConflict, "The checkout cannot be settled: %v.", refusal)
		}
		return err
	})
	return settled, explain(err)
}

func explain(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return web.Refuse(http.StatusNotFound, "No checkout has begun for this order.")
	}
	return err
}
