// Package billing is a service that had its own transactions, queries and job queue before it had an outbox.
// It is in a module of its own, so it can use only what Orderflow exports.
package billing

import (
	"context"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"example.org/billing/store"

	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

// InvoiceIssued is the service's event.
type InvoiceIssued struct {
	Number string `json:"number"`
}

// EventType is "invoice.issued".
func (InvoiceIssued) EventType() string { return "invoice.issued" }

// AggregateID is the invoice's number.
func (e InvoiceIssued) AggregateID() string { return e.Number }

// InvoiceBooked follows from it.
type InvoiceBooked struct{ InvoiceIssued }

// EventType is "invoice.booked".
func (InvoiceBooked) EventType() string { return "invoice.booked" }

// PrintInvoice is a job for River.
type PrintInvoice struct{ Number string }

// Kind names the job.
func (PrintInvoice) Kind() string { return "print_invoice" }

// Service is what the routes and the handler share.
type Service struct {
	Pool  *pgxpool.Pool
	Bus   *messaging.Bus
	River *river.Client[pgx.Tx]
}

// Issue is a route, with a transaction of the service's own.
func (s Service) Issue(r *http.Request) (InvoiceIssued, error) {
	event, err := web.Decode[InvoiceIssued](r)
	if err != nil {
		return event, err
	}
	if event.Number == "" {
		return event, web.Refuse(http.StatusUnprocessableEntity, "An invoice needs a number.")
	}
	ctx := messaging.WithCorrelationID(r.Context(), r.Header.Get("X-Request-Id"))
	ctx = messaging.WithHeader(ctx, "tenant", r.Header.Get("X-Tenant"))
	return event, pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error {
		if err := store.New(s.Pool).WithTx(tx).InsertInvoice(ctx, event.Number); err != nil {
			return err
		}
		return s.Bus.EnqueueTx(ctx, tx, event)
	})
}

// Book is a handler. It writes before it checks, so that a test can see all of that roll back.
func (s Service) Book(ctx context.Context, tx messaging.Tx, m messaging.Message[InvoiceIssued]) error {
	tenant := messaging.Header(ctx, "tenant")
	err := store.New(s.Pool).WithTx(messaging.PgxTx(tx)).Book(ctx, store.BookParams{
		Number: m.Event.Number, Tenant: tenant, IssuedAt: m.Time, Cause: m.CausationID,
	})
	if err != nil {
		return err
	}
	if _, err := s.River.InsertTx(ctx, messaging.PgxTx(tx), PrintInvoice{m.Event.Number}, nil); err != nil {
		return err
	}
	if err := messaging.Enqueue(ctx, tx, InvoiceBooked{m.Event}); err != nil {
		return err
	}
	if tenant == "" {
		return errors.New("the invoice has no tenant")
	}
	return nil
}
