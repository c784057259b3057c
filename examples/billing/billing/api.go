package main

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/examples/billing/billing/internal/store"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent"
	"example.com/orderflow/pkg/web/webhook"
	"example.com/orderflow/pkg/workflow"
)

var (
	isTenant   = regexp.MustCompile(`^[a-z0-9-]{1,64}$`).MatchString
	isCurrency = regexp.MustCompile(`^[A-Z]{3}$`).MatchString
)

func (b billing) mount(router chi.Router, keys *idempotent.Keys) {
	router.Post("/subscriptions", idempotent.JSON(keys, http.StatusCreated, b.subscribe))
	router.Get("/subscriptions/{tenant}", web.JSON(b.show))
	router.Post("/invoices/{id}/retry", idempotent.JSON(keys, http.StatusNoContent, b.retry))
}

type application struct {
	Tenant     string `json:"tenant"`
	Amount     int64  `json:"amount"`
	Currency   string `json:"currency"`
	WebhookURL string `json:"webhook_url"`
}

type welcome struct {
	InvoiceID     string `json:"invoice_id"`
	WebhookSecret string `json:"webhook_secret"`
}

// subscribe bills the first period at once.
func (b billing) subscribe(r *http.Request, tx messaging.Tx, a application) (welcome, error) {
	a.Currency, a.WebhookURL = strings.ToUpper(a.Currency), strings.TrimSpace(a.WebhookURL)
	if !isTenant(a.Tenant) || a.Amount < 1 || !isCurrency(a.Currency) {
		return welcome{}, web.Refuse(http.StatusUnprocessableEntity,
			"Give a tenant of up to 64 lower-case letters, digits and hyphens, an amount from 1, and a currency such as GBP.")
	}
	if err := webhook.CheckURL(a.WebhookURL); err != nil {
		return welcome{}, err
	}
	ctx, queries, secret := r.Context(), store.New(tx), webhook.NewSecret().Reveal()
	added, err := queries.Subscribe(ctx, store.SubscribeParams{
		Tenant: a.Tenant, Amount: a.Amount, Currency: a.Currency, WebhookUrl: a.WebhookURL, Secret: secret,
	})
	if err != nil || added == 0 {
		return welcome{}, cmp.Or[error](err, web.Refuse(http.StatusConflict, "This tenant has already subscribed."))
	}
	first, err := queries.RaiseFirstInvoice(ctx, a.Tenant)
	if err != nil {
		return welcome{}, err
	}
	return welcome{InvoiceID: first.ID, WebhookSecret: secret}, b.collect(ctx, tx, first)
}

type account struct {
	Suspended bool            `json:"suspended"`
	Invoices  []store.Invoice `json:"invoices"`
}

func (b billing) show(r *http.Request) (account, error) {
	tenant, err := web.Param(r, "tenant")
	if err != nil {
		return account{}, err
	}
	row, err := b.queries.GetSubscription(r.Context(), tenant)
	if errors.Is(err, pgx.ErrNoRows) {
		return account{}, web.Refuse(http.StatusNotFound, "No such tenant has subscribed.")
	}
	invoices, listErr := b.queries.ListInvoices(r.Context(), tenant)
	return account{Suspended: row.Suspended, Invoices: invoices}, cmp.Or(err, listErr)
}

// retry charges an unpaid invoice now, as when the tenant has given a new card.
func (b billing) retry(r *http.Request, tx messaging.Tx, _ struct{}) (none struct{}, err error) {
	id, err := web.Param(r, "id")
	if err != nil {
		return none, err
	}
	if known, err := store.New(tx).HasInvoice(r.Context(), id); !known {
		return none, cmp.Or[error](err, web.Refuse(http.StatusNotFound, "No invoice has this id."))
	}
	return none, b.dunnings.Signal(r.Context(), tx, id, retryNow{})
}

type providerCharge struct {
	ID      string `json:"id"`
	OrderID string `json:"order_id"`
}

// hearProvider passes over what is not about one of our invoices.
func (b billing) hearProvider(r *http.Request, tx messaging.Tx, e webhook.Event[providerCharge]) error {
	if known, err := store.New(tx).HasInvoice(r.Context(), e.Data.OrderID); !known || e.Type != "charge.succeeded" {
		return err
	}
	return b.dunnings.Signal(r.Context(), tx, e.Data.OrderID, collected{ChargeID: e.Data.ID}, workflow.HoldUntilStart())
}
