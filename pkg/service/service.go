// Package service is what every service here needs around its own code: settings, a pool, migrations,
// the bus, two HTTP ports, telemetry and a bounded shutdown.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
)

const (
	// shutdownLimit fits inside the ten seconds that Docker allows before it kills.
	shutdownLimit   = 8 * time.Second
	requestGrace    = 5 * time.Second
	adminPortOffset = 1000
)

// Spec is what differs between services before any of their code runs.
type Spec struct {
	Name string
	// Port is the public API's default port. The admin port's default is 1000 higher.
	Port       int
	Migrations fs.FS
	// Exchange is set if the service publishes.
	Exchange      string
	Subscriptions []messaging.Subscription
	// Settings optionally points to a struct with env tags, which is filled before setup runs.
	Settings any
	// OpenAPI, if set, is served at /openapi.yaml.
	OpenAPI string
	// OwnLogin leaves API_TOKEN and the request deadline off the public routes, for a service that sets its own.
	OwnLogin bool
	// These are as in messaging.Config.
	SendsTo, OptionalEvents []string
	PublicFields            map[string][]string
}

func (s Spec) httpAddr() string  { return fmt.Sprintf("127.0.0.1:%d", s.Port) }
func (s Spec) adminAddr() string { return fmt.Sprintf("127.0.0.1:%d", s.Port+adminPortOffset) }

func (s Spec) usesBroker() bool { return s.Exchange != "" || len(s.SendsTo)+len(s.Subscriptions) > 0 }

// App is what setup wires a service's code to. Its routes answer 503 until the database is migrated.
type App struct {
	Pool *pgxpool.Pool
	Bus  *messaging.Bus
	// Messaging is the configuration that Bus was made with.
	Messaging messaging.Config
	// Jobs runs the kinds that are given to its Handle.
	Jobs *jobs.Runner
	// Router takes the public routes.
	Router chi.Router
	// Admin takes routes for the admin port, behind ADMIN_TOKEN.
	Admin   chi.Router
	Log     *slog.Logger
	Metrics prometheus.Registerer

	migrated atomic.Bool
	workers  []func(context.Context)
	brokerOK []func() error
}

// Go runs work in the background once the database is migrated. It must return when ctx ends.
func (a *App) Go(work func(ctx context.Context)) { a.workers = append(a.workers, work) }

// NeedsBroker has /readyz fail, and blame the broker, while check does. Subscribed queues are already covered.
func (a *App) NeedsBroker(check func() error) { a.brokerOK = append(a.brokerOK, check) }

func run(ctx context.Context, spec Spec, setup func(*App) error) error {
	s, err := loadSettings(spec)
	if err != nil {
		return err
	}
	poolConfig, err := s.pool()
	if err != nil {
		return err
	}
	registry := newRegistry()
	app := &App{Log: installLogger(spec.Name, s.LogLevel), Metrics: registry, Messaging: s.messaging(spec)}
	flushSpans, err := installTracing(ctx, spec.Name)
	if err != nil {
		return err
	}
	defer flushSpans()

	// The pool is not closed: that waits for connections that may be stuck, and the process is ending anyway.
	if app.Pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), poolConfig); err != nil {
		return err
	}
	app.Messaging.Logger, app.Messaging.Metrics = app.Log, registry
	if app.Bus, err = messaging.New(app.Pool, app.Messaging); err != nil {
		// loadSettings has checked the rest of the configuration.
		return fmt.Errorf("AMQP_URL: %w", err)
	}
	app.Jobs = jobs.New(app.Pool, app.Bus, jobs.Config{Retention: app.Messaging.InboxRetention, Logger: app.Log, Metrics: registry})
	app.Go(app.Bus.Run)
	app.Go(app.Jobs.Run)
	app.NeedsBroker(app.Bus.Ready)
	public, admin := app.publicHandler(spec, s), app.adminHandler(s, registry)
	if err := setup(app); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return app.serve(ctx, "HTTP_ADDR", s.HTTPAddr, public) })
	group.Go(func() error { return app.serve(ctx, "ADMIN_ADDR", s.AdminAddr, admin) })
	group.Go(func() error {
		if err := app.migrate(ctx, spec, cmp.Or(s.MigrationDatabaseURL, s.DatabaseURL)); err != nil {
			return err
		}
		app.migrated.Store(true)
		for _, work := range app.workers {
			group.Go(func() error { work(ctx); return nil })
		}
		return nil
	})

	stopped := make(chan error, 1)
	go func() { stopped <- group.Wait() }()
	<-ctx.Done()
	select {
	case err = <-stopped:
	case <-time.After(shutdownLimit):
		app.Log.Warn("some work did not stop in time; it will be taken up again")
	}
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// migrate waits out a database that is down, but not one that refuses us: no wait cures a wrong password.
func (a *App) migrate(ctx context.Context, spec Spec, url string) error {
	for waits := loop.Backoff(); ; {
		err := messaging.Migrate(ctx, url)
		if err == nil {
			err = jobs.Migrate(ctx, url)
		}
		if err == nil && spec.Migrations != nil {
			err = postgres.Migrate(ctx, url, spec.Name, spec.Migrations)
		}
		if err == nil {
			return nil
		}
		if postgres.HasCode(err, "28", "3D000") {
			return fmt.Errorf("the server refuses DATABASE_URL (or MIGRATION_DATABASE_URL): %w", err)
		}
		if !postgres.Unavailable(err) {
			return err
		}
		a.Log.Warn("waiting for the database", "error", err)
		if !loop.Sleep(ctx, waits.NextBackOff()) {
			return ctx.Err()
		}
	}
}

func (a *App) serve(ctx context.Context, setting, addr string, handler http.Handler) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w; set %s to another address", err, setting)
	}
	a.Log.Info("listening", "setting", setting, "addr", listener.Addr().String())
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn), MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestGrace)
	defer cancel()
	_ = server.Shutdown(grace)
	return server.Close()
}
