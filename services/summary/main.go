// Command summary keeps a summary of every order from its events, and serves them.
package main

import (
	"example.com/orderflow/api"
	migrations "example.com/orderflow/db/migrations/summary"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/services/summary/internal/summaries"
)

func main() {
	service.Main(service.Spec{
		Name: "summary", Port: 8082, Migrations: migrations.Files, OpenAPI: api.Summary, Subscriptions: events.Subscriptions(),
	}, func(app *service.App) error {
		app.Bus.SubscribeWith(events.SummaryQueue, messaging.Options{Refillable: true, SharedTx: true},
			messaging.On(summaries.OnCreated), messaging.On(summaries.OnUpdated))
		summaries.Mount(app.Router, app.Pool)
		app.Go(summaries.FoldTotals(app.Pool, app.Log).Run)
		return nil
	})
}
