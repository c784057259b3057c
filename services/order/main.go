// Command order serves the Order API and relays its events.
package main

import (
	"example.com/orderflow/api"
	migrations "example.com/orderflow/db/migrations/order"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/services/order/internal/httpapi"
	"example.com/orderflow/services/order/internal/orders"
)

func main() {
	service.Main(service.Spec{
		Name: "order", Port: 8080, Migrations: migrations.Files, OpenAPI: api.Order,
		Exchange: events.OrderExchange, Subscriptions: events.Subscriptions(), PublicFields: events.PublicFields(),
		MemoryLimit: 192 << 20,
	}, func(app *service.App) error {
		book := orders.NewBook(app.Pool)
		app.Bus.OfferState(book.State)
		app.Bus.OfferHeadline(book.Headline)
		app.Bus.AddEraser(book.Eraser())
		httpapi.Mount(app.Router, book, app.Keys, app.Metrics)
		return nil
	})
}
