// Command ops keeps dead letters, heals gaps, traces messages and serves the console.
package main

import (
	"fmt"
	"strings"

	"example.com/orderflow/api"
	migrations "example.com/orderflow/db/migrations/ops"
	"example.com/orderflow/pkg/messaging/operator"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/services/ops/internal/console"
	"example.com/orderflow/services/ops/internal/fleet"
	"example.com/orderflow/services/ops/internal/httpapi"
	"example.com/orderflow/services/ops/internal/ops"
)

func main() {
	var settings ops.Settings
	service.Main(service.Spec{
		Name: "ops", Port: 8083, Migrations: migrations.Files, OpenAPI: api.Ops, Settings: &settings, OwnLogin: true,
	}, func(app *service.App) error {
		services, err := fleet.Parse(strings.TrimRight(settings.Services+","+settings.MoreServices, ", "), settings.AdminToken)
		if err != nil {
			return err
		}
		login, err := httpapi.Login(settings.Users)
		if err != nil {
			return err
		}
		broker, err := operator.New(app.Messaging)
		if err != nil {
			return fmt.Errorf("AMQP_URL: %w", err)
		}
		o := ops.New(settings, app.Pool, broker, services, app.Log, app.Metrics)
		app.Go(o.Run)
		app.NeedsBroker(broker.Ready)
		httpapi.Mount(app.Router.With(login), o)
		console.Mount(app.Router.With(login), o)
		return nil
	})
}
