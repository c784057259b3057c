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
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/console"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/erase"
	"example.com/orderflow/services/ops/internal/held"
	"example.com/orderflow/services/ops/internal/httpapi"
	"example.com/orderflow/services/ops/internal/login"
	"example.com/orderflow/services/ops/internal/overview"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/reconcile"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/stuck"
	"example.com/orderflow/services/ops/internal/trace"
	"example.com/orderflow/services/ops/internal/unclaimed"
	"example.com/orderflow/services/ops/internal/workflows"
)

type settings struct {
	Services          string        `env:"OPS_SERVICES"`
	Manifest          string        `env:"OPS_MANIFEST"`
	MoreServices      string        `env:"OPS_MORE_SERVICES"`
	AdminToken        string        `env:"ADMIN_TOKEN,notEmpty"`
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
	if err := errors.Join(servicesErr, loginErr); err != nil {
		return err
	}
	broker, err := queues.New(app.Messaging)
	if err != nil {
		return fmt.Errorf("AMQP_URL: %w", err)
	}
	app.NeedsBroker(broker.Ready)
	app.Go(func(ctx context.Context) { <-ctx.Done(); broker.Close() })

	app.Check("AMQP_URL (dead letters)", broker.Check)
	for _, watched := range listed {
		app.Check("OPS_SERVICES ("+watched.Name+")", watched.Check)
	}

	all := &services.Directory{Services: listed, Broker: broker, DB: db}
	letters := deadletters.New(all, app.Log, app.Metrics)
	reconciler := reconcile.New(reconcile.Config{Interval: s.ReconcileInterval, Grace: s.ReconcileGrace}, all, letters, app.Log, app.Metrics)
	parts := httpapi.Parts{
		Overview:    &overview.Overview{Directory: all, DeadLetters: letters, Reconciler: reconciler},
		Tracer:      &trace.Tracer{Directory: all},
		DeadLetters: letters,
		Reconciler:  reconciler,
		Stuck:       &stuck.Desk{Directory: all},
		Held:        &held.Desk{Directory: all, DeadLetters: letters, Reconciler: reconciler},
		Unclaimed:   &unclaimed.Desk{Directory: all},
		Erase:       &erase.Desk{Directory: all, DeadLetters: letters},
		Workflows:   &workflows.Desk{Directory: all},
		Audit:       audit.Log{DB: db},
	}
	app.Metrics.MustRegister(parts.Overview.Collector())

	jobs := append(letters.Jobs(), reconciler.Jobs()...)
	for _, job := range append(jobs, parts.Held.Job(), db.Pruning(s.ParkingRetention, s.AuditRetention)) {
		job.Log = app.Log
		app.Go(job.Run)
	}
	router := app.Router.With(httpapi.Protect)
	httpapi.Mount(router.With(httpapi.Admit(gate, httpapi.RefuseProgram)), parts)
	console.Mount(router, parts, db, gate)
	return nil
}
