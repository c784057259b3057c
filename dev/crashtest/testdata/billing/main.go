// Command billing makes the mistake that MISTAKE names. With none, it is the corrected version of them all.
package main

import (
	"context"
	"crypto/rand"
	"embed"
	"net/http"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent"
)

//go:embed *.sql
var migrations embed.FS

type invoice struct {
	ID       string `json:"id"`
	Provider string `json:"provider"`
}

func (invoice) EventType() string     { return "invoice.issued" }
func (i invoice) AggregateID() string { return i.ID }

type charge invoice

func (charge) JobKind() string { return "charge" }

type billing struct {
	Mistake string `env:"MISTAKE"`
	app     *service.App
}

func main() {
	var b billing
	service.Main(service.Spec{
		Name: "billing", Port: 8080, Migrations: migrations, Settings: &b, Exchange: "invoice",
		Subscriptions: []messaging.Subscription{{Queue: "invoice-billing-queue", Exchange: "invoice", Pattern: "invoice.issued"}},
	}, func(app *service.App) error {
		b.app = app
		issue := idempotent.JSON(app.Keys, http.StatusCreated, b.issue)
		app.Router.Post("/invoices", func(w http.ResponseWriter, r *http.Request) {
			if b.Mistake == "ignores the key" {
				r.Header.Del("Idempotency-Key")
			}
			issue(w, r)
		})
		app.Bus.Subscribe("invoice-billing-queue", messaging.On(b.onIssued))
		app.Jobs.Handle(jobs.Do(b.charge))
		return nil
	})
}

func (b *billing) issue(r *http.Request, tx messaging.Tx, i invoice) (invoice, error) {
	ctx, token := r.Context(), ""
	if i.ID = rand.Text(); b.Mistake == "random column" {
		token = i.ID[:8]
	}
	if _, err := tx.Exec(ctx, "INSERT INTO invoices VALUES ($1, $2)", i.ID, token); err != nil {
		return i, err
	}
	publish := func(tx messaging.Tx) error { return messaging.Enqueue(ctx, tx, i) }
	if b.Mistake == "publishes after the commit" {
		tx.AfterCommit(func() { _ = b.app.Bus.InTx(ctx, publish) })
		return i, nil
	}
	return i, publish(tx)
}

func (b *billing) onIssued(ctx context.Context, tx messaging.Tx, m messaging.Message[invoice]) error {
	exec := tx.Exec
	if b.Mistake == "writes outside" {
		exec = b.app.Pool.Exec
	}
	if _, err := exec(ctx, "INSERT INTO receipts VALUES ($1)", m.Event.ID); err != nil {
		return err
	}
	if b.Mistake == "calls from a handler" {
		return call(ctx, m.Event.Provider, nil)
	}
	return jobs.Add(ctx, tx, charge(m.Event))
}

func (b *billing) charge(ctx context.Context, a jobs.Attempt[charge]) error {
	key := a.Key
	if b.Mistake == "new key" {
		key = rand.Text()
	}
	return jobs.FromHTTP(call(ctx, a.Job.Provider, http.Header{"Idempotency-Key": {key}}))
}

func call(ctx context.Context, provider string, header http.Header) error {
	response, err := web.Client{BaseURL: provider, Header: header}.Open(ctx, http.MethodPost, "/charges", nil)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
