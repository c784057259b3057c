// Command worker is Orderflow's side of the measures that no default service has: a job that writes a row, and the
// summary's handler with and without strict order.
package main

import (
	"context"
	"net/http"
	"os"
	"time"

	"example.com/orderflow/bench/wire"
	migrations "example.com/orderflow/db/migrations/summary"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
)

type write struct{ N string }

func (write) JobKind() string { return "write" }

func main() {
	spec := service.Spec{Name: "worker", Migrations: migrations.Files, Subscriptions: events.Subscriptions()}
	service.Main(spec, func(app *service.App) error {
		variant := os.Getenv("VARIANT")
		app.Jobs.Handle(jobs.Kind[write]{Options: jobs.Options{SharedTx: true}, Do: func(ctx context.Context, a jobs.Attempt[write]) error {
			started := time.Now()
			return a.Finish(ctx, func(tx messaging.Tx) error {
				if variant != "without Deferred" {
					tx = tx.Deferred()
				}
				_, err := tx.Exec(ctx, wire.WriteRow, a.Job.N, started)
				return err
			})
		}})
		app.Router.Post("/jobs", web.Handle(func(w http.ResponseWriter, r *http.Request) error {
			ctx, job := r.Context(), write{wire.NewID()}
			defer w.WriteHeader(http.StatusCreated)
			return app.Bus.InTx(ctx, func(tx messaging.Tx) error {
				if _, err := tx.Deferred().Exec(ctx, wire.WriteMark, job.N); err != nil {
					return err
				}
				return jobs.Add(ctx, tx, job)
			})
		}))

		apply, err := wire.Statement("summary", "summaries", "applyEvent")
		inOrder := variant == "in strict order"
		app.Bus.SubscribeWith(events.SummaryQueue, messaging.Options{SharedTx: true, InOrder: inOrder, History: inOrder},
			messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[events.OrderCreated]) error {
				o := m.Event.Order
				_, err := tx.Guarded().Exec(ctx, apply, o.ID, string(o.Status), o.Version, o.Currency, o.TotalAmount, o.Items[0].Quantity, m.ID)
				return err
			}))
		return err
	})
}
