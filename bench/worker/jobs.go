package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/loop"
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
	if asks("paced") {
		options.Rate = jobs.Rate{Count: 1, Per: time.Hour}
	}
	var isDown atomic.Bool
	isDown.Store(asks("down"))
	app.Router.Post("/up", func(http.ResponseWriter, *http.Request) { isDown.Store(false) })
	app.Router.Post("/bursts", created(app, func(r *http.Request, tx messaging.Tx) error {
		n, err := strconv.Atoi(r.FormValue("jobs"))
		for range n {
			err = cmp.Or(err, jobs.Add(r.Context(), tx, write{wire.NewID()}))
		}
		return err
	}))
	app.Jobs.Handle(jobs.Kind[write]{Options: options, Do: func(ctx context.Context, a jobs.Attempt[write]) error {
		started := time.Now()
		switch {
		case isDown.Load():
			return jobs.Down(errors.New("connection refused"))
		case a.Job.N == wire.Slow:
			loop.Sleep(ctx, time.Second)
			return nil
		}
		return a.Finish(ctx, func(tx messaging.Tx) error {
			_, err := holdingBack(tx).Exec(ctx, wire.WriteRow, a.Job.N, started)
			return err
		})
	}})
	app.Router.Post("/jobs", created(app, func(r *http.Request, tx messaging.Tx) error {
		ctx, job := r.Context(), write{wire.NewID()}
		if _, err := tx.Exec(ctx, wire.WriteMark, job.N); err != nil {
			return err
		}
		return jobs.Add(ctx, tx, job)
	}))
}

// created answers 201 once f has committed.
func created(app *service.App, f func(*http.Request, messaging.Tx) error) http.HandlerFunc {
	return web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		err := app.Bus.InTx(r.Context(), func(tx messaging.Tx) error { return f(r, tx) })
		if err == nil {
			w.WriteHeader(http.StatusCreated)
		}
		return err
	})
}
