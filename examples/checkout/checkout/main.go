// Command checkout takes each new order through stock, payment and the Order API, and undoes it all if any of
// them says no. rules.go is the whole workflow.
package main

import (
	"embed"
	"io/fs"
	"time"

	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/examples/checkout/orderapi"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow"
)

//go:embed migrations
var files embed.FS

func main() {
	var settings struct {
		Orders  orderapi.Client
		Timeout time.Duration `env:"CHECKOUT_TIMEOUT" envDefault:"15m"`
	}
	migrations, _ := fs.Sub(files, "migrations")
	service.Main(service.Spec{
		Name: "checkout", Port: 8084, Migrations: migrations, Settings: &settings,
		SendsTo: []string{messages.InventoryExchange, messages.PaymentExchange}, Subscriptions: messages.Subscriptions(),
		PublicFields: messages.PublicFields(),
	}, func(app *service.App) error {
		checkouts, err := workflow.Serve(app.Workflows, define(settings.Timeout), settings.Orders.Callers()...)
		if err != nil {
			return err
		}
		app.Bus.SubscribeWith(messages.OrdersQueue, messaging.Options{InOrder: true}, checkouts.Handlers("order.")...)
		app.Bus.SubscribeWith(messages.RepliesQueue, messaging.Options{IgnoreUnknownTypes: true}, checkouts.Handlers("stock.", "charge.")...)

		a := api{bus: app.Bus, checkouts: checkouts}
		app.Router.Get("/checkouts", web.JSON(a.list))
		app.Router.Get("/checkouts/{order_id}", web.JSON(a.get))
		app.Router.Post("/checkouts/{order_id}/settle", web.JSON(a.settle))
		return nil
	})
}
