package main

import (
	"context"
	"time"

	"example.com/orderflow/examples/billing/billing/internal/store"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web/webhook"
)

const tenantsPerJob = 200

// invoice is the body of each event, and of the webhook that passes it on.
type invoice struct {
	ID       string `json:"id"`
	Tenant   string `json:"tenant"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

type (
	invoicePaid    struct{ invoice }
	paymentFailed  struct{ invoice }
	invoiceOverdue struct{ invoice }
)

func (i invoice) AggregateID() string    { return i.ID }
func (invoicePaid) EventType() string    { return "invoice.paid" }
func (paymentFailed) EventType() string  { return "invoice.payment_failed" }
func (invoiceOverdue) EventType() string { return "invoice.overdue" }

// invoiceRun raises one period's invoices, for the tenants whose names come after After.
type invoiceRun struct {
	Period time.Time `json:"period"`
	After  string    `json:"after"`
}

func (invoiceRun) JobKind() string { return "invoice-run" }

func (b billing) raiseInvoices(ctx context.Context, a jobs.Attempt[invoiceRun]) error {
	return a.Finish(ctx, func(tx messaging.Tx) error {
		rows, err := store.New(tx).RaiseInvoices(ctx, store.RaiseInvoicesParams{Period: a.Job.Period, After: a.Job.After, MaxRows: tenantsPerJob})
		if err != nil {
			return err
		}
		rest := a.Job
		for _, row := range rows {
			if err := b.collect(ctx, tx, row); err != nil {
				return err
			}
			rest.After = max(rest.After, row.Tenant)
		}
		if len(rows) < tenantsPerJob {
			return nil
		}
		return jobs.Add(ctx, tx, rest)
	})
}

// collect starts an invoice's dunning. The header lets an operator list one tenant's jobs.
func (b billing) collect(ctx context.Context, tx messaging.Tx, row store.Invoice) error {
	due := invoice{ID: row.ID, Tenant: row.Tenant, Amount: row.Amount, Currency: row.Currency}
	return b.dunnings.Start(messaging.WithHeader(ctx, "tenant", row.Tenant), tx, row.ID, raised{due})
}

func handlers() []messaging.Handler {
	return []messaging.Handler{
		messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[paymentFailed]) error {
			return webhook.Send(ctx, tx, m.Event.Tenant, m.Event)
		}),
		messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[invoicePaid]) error {
			return record(ctx, tx, m.Event.Tenant, m.Event, "paid")
		}),
		messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[invoiceOverdue]) error {
			return record(ctx, tx, m.Event.Tenant, m.Event, "overdue")
		}),
	}
}

func record(ctx context.Context, tx messaging.Tx, tenant string, event messaging.Event, status string) error {
	if err := store.New(tx.Guarded()).SetStatus(ctx, store.SetStatusParams{ID: event.AggregateID(), Status: status}); err != nil {
		return err
	}
	return webhook.Send(ctx, tx, tenant, event)
}

func (b billing) endpoint(ctx context.Context, tenant string) (webhook.Endpoint, error) {
	row, err := b.queries.GetSubscription(ctx, tenant)
	if err != nil {
		return webhook.Endpoint{}, err
	}
	secret, err := webhook.ParseSecret(row.Secret)
	return webhook.Endpoint{URL: row.WebhookUrl, Secrets: []webhook.Secret{secret}}, err
}
