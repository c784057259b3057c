package main

import (
	"context"
	"net/http"
	"time"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
)

// neverMet is far above the number of workers.
const neverMet = 1000

type write struct{ N string }

func (write) JobKind() string { return "write" }

// serveJobs handles a job that writes a row, and adds one for each request.
func serveJobs(app *service.App) {
	options := jobs.Options{SharedTx: asks("shared")}
	if asks("limit") {
		options.AtOnce, options.Workers = neverMet, 64
	}
	app.Jobs.Handle(jobs.Kind[write]{Options: options, Do: func(ctx context.Context, a jobs.Attempt[write]) error {
		started := time.Now()
		return a.Finish(ctx, func(tx messaging.Tx) error {
			_, err := holdingBack(tx).Exec(ctx, wire.WriteRow, a.Job.N, started)
			return err
		})
	}})
	app.Router.Post("/jobs", created(app, func(ctx context.Context, tx messaging.Tx) error {
		job := write{wire.NewID()}
		if _, err := tx.Exec(ctx, wire.WriteMark, job.N); err != nil {
			return err
		}
		return jobs.Add(ctx, tx, job)
	}))
}

// created answers 201 once f has committed.
func created(app *service.App, f func(context.Context, messaging.Tx) error) http.HandlerFunc {
	return web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		err := app.Bus.InTx(r.Context(), func(tx messaging.Tx) error { return f(r.Context(), tx) })
		if err == nil {
			w.WriteHeader(http.StatusCreated)
		}
		return err
	})
}
