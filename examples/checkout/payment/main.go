// Command payment charges and refunds orders through a card provider, and never does either twice.
package main

import (
	"embed"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/examples/checkout/cards"
	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/examples/checkout/payment/internal/store"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
)

//go:embed migrations
var files embed.FS

func main() {
	var settings struct {
		URL     url.URL       `env:"PROVIDER_URL,notEmpty"`
		Timeout time.Duration `env:"PROVIDER_TIMEOUT" envDefault:"10s"`
	}
	migrations, _ := fs.Sub(files, "migrations")
	service.Main(service.Spec{
		Name: "payment", Port: 8086, Migrations: migrations, Settings: &settings,
		Exchange: messages.PaymentExchange, Subscriptions: messages.Subscriptions(),
	}, func(app *service.App) error {
		if settings.URL.Host == "" || settings.Timeout == 0 {
			return errors.New("PROVIDER_URL must be a URL such as http://127.0.0.1:8087, and PROVIDER_TIMEOUT above 0")
		}
		queries := store.New(app.Pool)
		app.Bus.Subscribe(messages.PaymentQueue, messaging.On(onCharge), messaging.On(onRefund), messaging.On(onSettle))
		app.Jobs.Handle(teller{cards.Provider{URL: settings.URL.String(), Timeout: settings.Timeout}, queries}.jobs()...)
		app.Router.Get("/payments/{order_id}", web.JSON(func(r *http.Request) (store.Payment, error) { return get(r, queries) }))
		return nil
	})
}

func get(r *http.Request, queries *store.Queries) (store.Payment, error) {
	id, err := web.Param(r, "order_id")
	if err != nil {
		return store.Payment{}, err
	}
	payment, err := queries.GetPayment(r.Context(), id)
	if errors.Is(err, pgx.ErrNoRows) {
		return payment, web.Refuse(http.StatusNotFound, "No payment was asked for this order.")
	}
	return payment, err
}
