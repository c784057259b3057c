package console

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/httpapi"
)

type stuckPage struct {
	opsapi.StuckList
	Filter opsapi.StuckFilter
	Held   opsapi.HeldList
}

func (c console) stuck(r *http.Request) (p stuckPage, err error) {
	p.Filter = httpapi.StuckFilter(r)
	if p.StuckList, err = httpapi.Stuck(r, c.ops); err != nil {
		return p, err
	}
	p.Held, err = httpapi.Held(r, c.ops, r.FormValue("held_cursor"))
	return p, err
}

type stuckOutcomePage struct {
	opsapi.StuckOutcome
	Action    string
	Selection opsapi.StuckSelection
}

// actOnStuck is a dry run unless the form carries the mark that only a dry run's page gives it.
func (c console) actOnStuck(r *http.Request) (p stuckOutcomePage, err error) {
	p.Action = chi.URLParam(r, "action")
	confirmed := r.PostFormValue("confirmed") != ""
	p.Selection = opsapi.StuckSelection{
		IDs: r.PostForm["id"], StuckFilter: httpapi.StuckFilter(r), All: r.FormValue("all") != "", DryRun: !confirmed,
	}
	act := c.ops.RetryStuck
	if p.Action == "discard" {
		act = c.ops.DiscardStuck
	}
	p.StuckOutcome, err = act(r.Context(), actor(r), p.Selection)
	return p, err
}

func (c console) retryOne(r *http.Request) (stuckPage, error) {
	if err := httpapi.RetryOne(r, c.ops, actor(r)); err != nil {
		return stuckPage{}, err
	}
	return c.stuck(r)
}

func (c console) skip(r *http.Request) (stuckPage, error) {
	skip := opsapi.Skip{Queue: r.FormValue("queue"), AggregateID: r.FormValue("aggregate_id"), Reason: r.FormValue("reason")}
	if _, err := c.ops.Skip(r.Context(), actor(r), skip); err != nil {
		return stuckPage{}, err
	}
	return c.stuck(r)
}
