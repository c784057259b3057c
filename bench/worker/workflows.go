package main

import (
	"context"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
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
	app.Router.Post("/workflows", created(app, func(ctx context.Context, tx messaging.Tx) error {
		return workflows.Start(ctx, tx, wire.NewID(), begin{})
	}))
	return err
}
