// Command checkout takes each new order through stock, payment and the Order API, and undoes it all if any of
// them says no. machine.go is the whole workflow.
package main

import (
	"embed"
	"errors"
	"io/fs"
	"net/url"
	"time"

	"example.com/orderflow/examples/checkout/checkout/internal/store"
	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
)

//go:embed migrations
var files embed.FS

func main() {
	var settings struct {
		OrderURL url.URL       `env:"ORDER_URL,notEmpty"`
		Token    string        `env:"API_TOKEN"`
		Timeout  time.Duration `env:"CHECKOUT_TIMEOUT" envDefault:"15m"`
	}
	migrations, _ := fs.Sub(files, "migrations")
	service.Main(service.Spec{
		Name: "checkout", Port: 8084, Migrations: migrations, Settings: &settings,
		SendsTo: []string{messages.InventoryExchange, messages.PaymentExchange}, Subscriptions: messages.Subscriptions(),
		PublicFields: messages.PublicFields(),
	}, func(app *service.App) error {
		if settings.OrderURL.Host == "" {
			return errors.New("ORDER_URL must be a URL such as http://127.0.0.1:8080")
		}
		w := workflow{bus: app.Bus, timeout: settings.Timeout, orders: orderAPI{url: settings.OrderURL.String(), token: settings.Token}}
		app.Bus.SubscribeWith(messages.OrdersQueue, messaging.Options{InOrder: true},
			messaging.On(w.onOrderCreated), messaging.On(w.onOrderUpdated))
		app.Bus.SubscribeWith(messages.RepliesQueue, messaging.Options{IgnoreUnknownTypes: true}, w.replies()...)
		app.Jobs.Handle(w.jobs()...)

		a := api{workflow: w, queries: store.New(app.Pool)}
		app.Router.Get("/checkouts", web.JSON(a.list))
		app.Router.Get("/checkouts/{order_id}", web.JSON(a.get))
		app.Router.Post("/checkouts/{order_id}/settle", web.JSON(a.settle))
		return nil
	})
}
