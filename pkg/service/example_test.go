package service_test

import (
	"context"
	"net/http"
	"os"
	"time"

	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
)

type InvoiceIssued struct{ Number string }

func (InvoiceIssued) EventType() string     { return "invoice.issued" }
func (e InvoiceIssued) AggregateID() string { return e.Number }

// This is the whole main function of a service that takes requests, publishes events and has background work.
func ExampleMain() {
	var settings struct {
		Archive string `env:"ARCHIVE_DIR" envDefault:"/var/lib/billing"`
	}
	spec := service.Spec{Name: "billing", Port: 8090, Migrations: os.DirFS("migrations"), Exchange: "invoice", Settings: &settings}
	service.Main(spec, func(app *service.App) error {
		app.Router.Post("/invoices/{number}", web.Handle(func(_ http.ResponseWriter, r *http.Request) error {
			return app.Bus.InTx(r.Context(), func(tx messaging.Tx) error {
				return messaging.Enqueue(r.Context(), tx, InvoiceIssued{Number: r.PathValue("number")})
			})
		}))

		db := service.ReadCommitted(app.Pool)
		app.Go(loop.Job{Name: "tidying", Log: app.Log, Every: time.Hour, Step: func(ctx context.Context) (more bool, err error) {
			_, err = db.Exec(ctx, "DELETE FROM drafts WHERE saved_at < now() - interval '30 days'")
			if service.Unavailable(err) {
				return false, nil // the next hour will do
			}
			return false, err
		}}.Run)

		app.Check("ARCHIVE_DIR", func(context.Context) error {
			_, err := os.Stat(settings.Archive)
			return err
		})
		return nil
	})
}

// A second bus, on another broker, counts towards /readyz only if you say so.
func ExampleApp_NeedsBroker() {
	service.Main(service.Spec{Name: "billing", Port: 8090}, func(app *service.App) error {
		partner, err := messaging.New(app.Pool, messaging.Config{
			Name: "billing", URL: os.Getenv("PARTNER_AMQP_URL"),
			Subscriptions: []messaging.Subscription{{Queue: "billing", Exchange: "invoice", Pattern: "#"}},
		})
		if err != nil {
			return err
		}
		partner.Subscribe("billing", messaging.On(func(context.Context, messaging.Tx, messaging.Message[InvoiceIssued]) error { return nil }))
		app.Go(partner.Run)
		app.NeedsBroker(partner.Ready)
		return nil
	})
}
