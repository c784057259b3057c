// Command worker is Orderflow's side of the measures that no shipped service has. VARIANT names the options that it asks
// for. With none, every handler, job and workflow runs on the defaults.
package main

import (
	"errors"
	"os"
	"strings"

	migrations "example.com/orderflow/db/migrations/summary"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
)

func asks(option string) bool { return strings.Contains(os.Getenv("VARIANT"), option) }

// holdingBack defers statements only where transactions are shared. Other code is written as a newcomer writes it.
func holdingBack(tx messaging.Tx) messaging.Tx {
	if asks("shared") {
		return tx.Deferred()
	}
	return tx
}

func main() {
	spec := service.Spec{Name: "worker", Migrations: migrations.Files, Subscriptions: events.Subscriptions()}
	service.Main(spec, func(app *service.App) error {
		serveJobs(app)
		return errors.Join(subscribe(app), serveWorkflows(app))
	})
}
