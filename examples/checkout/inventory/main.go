// Command inventory keeps the stock, and sets it aside for orders.
package main

import (
	"embed"
	"io/fs"

	"example.com/orderflow/examples/checkout/inventory/internal/store"
	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
)

//go:embed migrations
var files embed.FS

func main() {
	migrations, _ := fs.Sub(files, "migrations")
	service.Main(service.Spec{
		Name: "inventory", Port: 8085, Migrations: migrations,
		Exchange: messages.InventoryExchange, Subscriptions: messages.Subscriptions(),
	}, func(app *service.App) error {
		app.Bus.Subscribe(messages.InventoryQueue, messaging.On(reserve), messaging.On(release), messaging.On(ship))

		a := api{store.New(app.Pool)}
		app.Router.Get("/stock/{sku}", web.JSON(a.get))
		app.Router.Put("/stock/{sku}", web.JSON(a.put))
		return nil
	})
}
