// Command notification emails a confirmation of each order.
package main

import (
	"example.com/orderflow/api"
	migrations "example.com/orderflow/db/migrations/notification"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/services/notification/internal/mailer"
	"example.com/orderflow/services/notification/internal/notifications"
)

func main() {
	var settings mailer.Settings
	service.Main(service.Spec{
		Name: "notification", Port: 8081, Migrations: migrations.Files, OpenAPI: api.Notification, Settings: &settings,
		Subscriptions: events.Subscriptions(), MemoryLimit: 96 << 20,
	}, func(app *service.App) error {
		mail, err := mailer.New(settings)
		if err != nil {
			return err
		}
		app.Bus.SubscribeWith(events.NotificationQueue, messaging.Options{SharedTx: true}, messaging.On(notifications.OnCreated))
		app.Jobs.Handle(notifications.SendEmail(app.Pool, mail, app.Metrics))
		app.Check("SMTP_URL", mail.Check)
		notifications.Mount(app)
		return nil
	})
}
