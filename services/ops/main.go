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
	"example.com/orderflow/pkg/messaging/operator"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/console"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/erase"
	"example.com/orderflow/services/ops/internal/fleet"
	"example.com/orderflow/services/ops/internal/heal"
	"example.com/orderflow/services/ops/internal/held"
	"example.com/orderflow/services/ops/internal/httpapi"
	"example.com/orderflow/services/ops/internal/login"
	"example.com/orderflow/services/ops/internal/lot"
	"example.com/orderflow/services/ops/internal/overview"
	"example.com/orderflow/services/ops/internal/stuck"
	"example.com/orderflow/services/ops/internal/trace"
	"example.com/orderflow/services/ops/internal/unclaimed"
)

type settings struct {
	Services          string        `env:"OPS_SERVICES,notEmpty"`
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

func (s *settings) setup(app *service.App) error {
	db := database.New(app.Pool)
	services, servicesErr := fleet.Parse(strings.TrimRight(s.Services+","+s.MoreServices, ", "), s.AdminToken)
	gate, loginErr := login.New(s.Login, s.AdminToken, db)
	if err := errors.Join(servicesErr, loginErr); err != nil {
		return err
	}
	broker, err := operator.New(app.Messaging)
	if err != nil {
		return fmt.Errorf("AMQP_URL: %w", err)
	}
	app.NeedsBroker(broker.Ready)
	app.Go(func(ctx context.Context) { <-ctx.Done(); broker.Close() })

	app.Check("AMQP_URL (dead letters)", broker.Check)
	for _, watched := range services {
		app.Check("OPS_SERVICES ("+watched.Name+")", watched.Check)
	}

	all := &fleet.Fleet{Services: services, Broker: broker, DB: db}
	letters := lot.New(all, app.Log, app.Metrics)
	healer := heal.New(heal.Config{Interval: s.ReconcileInterval, Grace: s.ReconcileGrace}, all, letters, app.Log, app.Metrics)
	parts := httpapi.Parts{
		Overview:  &overview.Overview{Fleet: all, Lot: letters, Healer: healer},
		Tracer:    &trace.Tracer{Fleet: all},
		Lot:       letters,
		Healer:    healer,
		Stuck:     &stuck.Desk{Fleet: all},
		Held:      &held.Desk{Fleet: all, Lot: letters, Healer: healer},
		Unclaimed: &unclaimed.Desk{Fleet: all},
		Erase:     &erase.Desk{Fleet: all, Lot: letters},
		Audit:     audit.Log{DB: db},
	}
	app.Metrics.MustRegister(parts.Overview.Collector())

	jobs := append(letters.Jobs(), healer.Jobs()...)
	for _, job := range append(jobs, parts.Held.Job(), db.Pruning(s.ParkingRetention, s.AuditRetention)) {
		job.Log = app.Log
		app.Go(job.Run)
	}
	router := app.Router.With(httpapi.Protect)
	httpapi.Mount(router.With(httpapi.Admit(gate, httpapi.RefuseProgram)), parts)
	console.Mount(router, parts, db, gate)
	return nil
}
