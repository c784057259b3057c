package main

import (
	"cmp"
	"encoding/json"
	"net/http"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow"
)

type api struct {
	bus       *messaging.Bus
	checkouts *workflow.Workflows[checkout]
}

type view struct {
	OrderID       string          `json:"order_id"`
	State         string          `json:"state"`
	Reason        string          `json:"reason,omitempty"`
	Cause         string          `json:"cause,omitempty"`
	Review        string          `json:"review,omitempty"`
	Steps         []workflow.Step `json:"steps,omitempty"`
	OrderVersions []int64         `json:"order_versions,omitempty"`
}

func (a api) get(r *http.Request) (view, error) {
	id, _ := web.Param(r, "order_id") // Get refuses the empty id that a bad one becomes
	c, err := a.checkouts.Get(r.Context(), id)
	state := cmp.Or(map[workflow.State]string{completed: "completed", failed: "failed"}[c.State], "running")
	if c.Review != "" {
		state = "review"
	}
	return view{id, state, c.Data.Reason, c.Data.Declined, c.Review, c.History, c.Data.OrderVersions}, err
}

func (a api) list(r *http.Request) (web.Page[view], error) {
	page, state := web.Page[view]{Items: []view{}}, r.URL.Query().Get("state")
	paging, err := web.ReadPaging(r, "", func(string) (string, error) { return web.Param(r, "cursor") })
	if err != nil || state != "review" && state != "running" {
		return page, cmp.Or[error](err, web.Refuse(http.StatusBadRequest, "state must be review or running."))
	}
	found, err := a.checkouts.List(r.Context(), workflow.Filter{InReview: state == "review", Running: state == "running"}, paging)
	for _, c := range found.Items {
		page.Items = append(page.Items, view{OrderID: c.ID, State: state, Review: c.Review})
	}
	page.NextCursor = found.NextCursor
	return page, err
}

// settle takes whichever action of the review says that a person has put things right. The body is optional.
func (a api) settle(r *http.Request) (view, error) {
	var said struct {
		Note           string
		PaidByCheckout *bool `json:"paid_by_checkout"`
	}
	if body, err := web.Body(r); err != nil || len(body) > 0 && json.Unmarshal(body, &said) != nil || len(said.Note) > 1000 {
		return view{}, web.Refuse(http.StatusBadRequest, `The body must be empty, or JSON with a "note" of at most 1000 bytes and a boolean "paid_by_checkout".`)
	}
	id, _ := web.Param(r, "order_id")
	c, err := a.checkouts.Get(r.Context(), id)
	var action workflow.Message = refundedByHand{Reference: said.Note}
	switch isPaid := c.Data.OrderStatus != events.Created && c.Data.OrderStatus != events.Cancelled; {
	case err != nil:
		return view{}, err
	case c.State == completed:
		action = putRight{}
	case c.State == paying && isPaid && said.PaidByCheckout == nil:
		return view{}, web.Refuse(http.StatusConflict, "Its order is %s, so say with paid_by_checkout whether this charge paid for it.", c.Data.OrderStatus)
	case c.State == paying:
		action = sayWhoPaid{PaidByCheckout: isPaid && *said.PaidByCheckout}
	}
	err = a.bus.InTx(r.Context(), func(tx messaging.Tx) error {
		return a.checkouts.Act(r.Context(), tx, id, action, "by a person ("+said.Note+")")
	})
	if err != nil {
		return view{}, err
	}
	return a.get(r)
}
