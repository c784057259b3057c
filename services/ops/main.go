// Command ops keeps dead letters, heals gaps, traces messages and serves the console.
package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/orderflow/api"
	migrations "example.com/orderflow/db/migrations/ops"
	"example.com/orderflow/internal/manifest"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/services/ops/internal/console"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/login"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/reconcile"
	"example.com/orderflow/services/ops/internal/restapi"
	"example.com/orderflow/services/ops/internal/services"
)

type settings struct {
	Services          string        `env:"OPS_SERVICES"`
	Manifest          string        `env:"OPS_MANIFEST"`
	MoreServices      string        `env:"OPS_MORE_SERVICES"`
	AdminToken        string        `env:"ADMIN_TOKEN,notEmpty"`
	ManagementURL     string        `env:"RABBITMQ_HTTP_URL"`
	ReconcileInterval time.Duration `env:"RECONCILE_INTERVAL" envDefault:"15s"`
	ReconcileGrace    time.Duration `env:"RECONCILE_GRACE" envDefault:"30s"`
	ParkingRetention  time.Duration `env:"PARKING_RETENTION" envDefault:"720h"`
	AuditRetention    time.Duration `env:"AUDIT_RETENTION" envDefault:"8760h"`
	Login             login.Settings
}

func main() {
	var s settings
	service.Main(service.Spec{
		Name: "ops", Port: 8083, Migrations: migrations.Files, OpenAPI: api.Ops, Settings: &s, OwnLogin: true,
	}, s.setup)
}

// listServices takes OPS_SERVICES, or else the manifest. Each service in that is on a host of its own name, as under Compose.
func (s *settings) listServices() ([]*services.Service, error) {
	list := s.Services
	if list == "" && s.Manifest == "" {
		return nil, errors.New("set OPS_SERVICES, or OPS_MANIFEST to the path of an " + manifest.File)
	}
	if list == "" {
		m, err := manifest.Read(s.Manifest)
		if err != nil {
			return nil, fmt.Errorf("OPS_MANIFEST: %w", err)
		}
		for _, service := range m.Services {
			if service.Name != "ops" && !service.Standalone {
				list += fmt.Sprintf("%s=http://%[1]s:9080,", service.Name)
			}
		}
	}
	return services.Parse(strings.Trim(strings.TrimRight(list, ", ")+","+s.MoreServices, ", "), s.AdminToken)
}

func (s *settings) setup(app *service.App) error {
	db := database.New(app.Pool)
	listed, servicesErr := s.listServices()
	gate, loginErr := login.New(s.Login, s.AdminToken, db)
	management, managementErr := services.NewManagement(s.ManagementURL, app.Messaging.URL)
	if err := errors.Join(servicesErr, loginErr, managementErr); err != nil {
		return err
	}
	broker, err := queues.New(app.Messaging)
	if err != nil {
		return fmt.Errorf("AMQP_URL: %w", err)
	}
	app.NeedsBroker(broker.Ready)
	app.Go(func(ctx context.Context) { <-ctx.Done(); broker.Close() })

	app.Check("AMQP_URL (dead letters)", broker.Check)
	if management != nil {
		app.Check("RABBITMQ_HTTP_URL", management.Check)
	}
	for _, watched := range listed {
		app.Check("OPS_SERVICES ("+watched.Name+")", watched.Check)
	}

	all := &services.Directory{Services: listed, Broker: broker, DB: db}
	parts := restapi.NewParts(app, all, reconcile.Config{Interval: s.ReconcileInterval, Grace: s.ReconcileGrace, Management: management})
	app.Metrics.MustRegister(parts.Attention.Collector())

	jobs := append(parts.DeadLetters.Jobs(), parts.Reconciler.Jobs()...)
	pruning := db.Pruning(app.Bus.Wiring().DB.Pruner, s.ParkingRetention, s.AuditRetention)
	for _, job := range append(jobs, parts.Audit.Job(), parts.Held.Job(), pruning) {
		job.Log = app.Log
		app.Go(job.Run)
	}
	app.Router.Use(restapi.Protect, restapi.WatchDatabase(db))
	restapi.Mount(app.Router.With(restapi.Admit(gate, restapi.RefuseProgram)), parts)
	console.Mount(app.Router, parts, gate)
	return nil
}
