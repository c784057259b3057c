package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow"
)

const (
	calling workflow.State = "calling"
	done    workflow.State = "done"
)

type (
	tally  struct{ Total int }
	begin  struct{}
	step   struct{ ID string }
	answer struct{ N int }
)

func (step) JobKind() string       { return "step" }
func (s step) AggregateID() string { return s.ID }

// serveWorkflows starts a workflow for each request. It makes three calls, one after another, and adds up their answers.
func serveWorkflows(app *service.App) error {
	callOrFinish := func(w *workflow.Run[tally]) {
		if w.Data.Total == wire.Steps {
			w.GoTo(done)
			return
		}
		w.Call(step{w.ID})
		w.GoTo(calling)
	}
	definition := workflow.Define[tally]("steps",
		workflow.StartOn(func(w *workflow.Run[tally], _ begin) { callOrFinish(w) }, calling),
		workflow.In(calling, workflow.On(func(w *workflow.Run[tally], a answer) {
			w.Data.Total += a.N
			callOrFinish(w)
		}, calling, done)),
		workflow.Final(done),
	)
	call := func(context.Context, jobs.Attempt[step]) (workflow.Message, error) { return answer{1}, nil }
	workflows, err := workflow.Serve(app.Workflows, definition, workflow.Do(call, jobs.Options{}))
	app.Router.Post("/workflows", created(app, func(r *http.Request, tx messaging.Tx) error {
		return workflows.Start(r.Context(), tx, wire.NewID(), begin{})
	}))
	app.Router.Get("/workflows", web.JSON(func(r *http.Request) (web.Page[workflow.Summary], error) {
		return workflows.List(r.Context(), workflow.Filter{Label: "seller", LabelValue: r.FormValue("seller")}, web.Paging[string]{Limit: web.MaxLimit})
	}))
	return cmp.Or(err, serveFamilies(app, definition))
}

// serveFamilies starts a parent for each request, which ends when its children have.
func serveFamilies(app *service.App, child workflow.Definition[tally]) error {
	type fanOut struct{ Children int }
	type run = workflow.Run[struct{}]
	parents, err := workflow.Serve(app.Workflows, workflow.Define[struct{}]("parent",
		workflow.StartOn(func(w *run, e fanOut) {
			for n := range e.Children {
				w.StartChild(child, fmt.Sprint(w.ID, ":", n), begin{})
			}
			w.GoTo(calling)
		}, calling),
		workflow.In(calling, workflow.On(func(w *run, _ workflow.Ended[tally]) {
			if w.ChildrenRunning() == 0 {
				w.GoTo(done)
			}
		}, done)),
		workflow.Final(done),
	))
	app.Router.Post("/families", created(app, func(r *http.Request, tx messaging.Tx) error {
		n, err := strconv.Atoi(r.FormValue("children"))
		return cmp.Or(err, parents.Start(r.Context(), tx, wire.NewID(), fanOut{n}))
	}))
	return err
}
