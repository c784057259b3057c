// Package service is what every service here needs around its own code: settings, a pool, migrations,
// the bus, two HTTP ports, telemetry and a bounded shutdown.
package service

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web/idempotent"
	"example.com/orderflow/pkg/workflow"
)

const adminPortOffset = 1000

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
	// MemoryLimit, if set, is the default of GOMEMLIMIT in bytes. Go then collects garbage sooner, to stay below it.
	MemoryLimit int64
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
	// Workflows runs the definitions that are given to workflow.Serve.
	Workflows *workflow.Host
	// Keys makes routes safe to repeat, with package idempotent.
	Keys *idempotent.Keys
	// Router takes the public routes.
	Router chi.Router
	// OpenRouter takes public routes that need no API_TOKEN, because they check their callers themselves, as a webhook does.
	OpenRouter chi.Router
	// Admin takes routes for the admin port, behind ADMIN_TOKEN.
	Admin   chi.Router
	Log     *slog.Logger
	Metrics prometheus.Registerer

	public, private   http.Handler
	migrated, leaving atomic.Bool
	probes            []probe
	workers           []func(context.Context)
	brokerOK          []func() error
}

// Go runs work in the background once the database is migrated. It must return when ctx ends.
func (a *App) Go(work func(ctx context.Context)) { a.workers = append(a.workers, work) }

// NeedsBroker has /readyz fail, and blame the broker, while check does. Subscribed queues are already covered.
func (a *App) NeedsBroker(check func() error) { a.brokerOK = append(a.brokerOK, check) }

// setUp calls the program's function, and also returns any mistake whose error that has left unread.
func (a *App) setUp(setup func(*App) error) error {
	return cmp.Or(setup(a), a.Bus.Wiring().Mistakes())
}

// newApp makes what setup is given. It connects to nothing.
func newApp(ctx context.Context, spec Spec, s settings, logs io.Writer) (app *App, err error) {
	registry := newRegistry()
	app = &App{Log: installLogger(logs, spec.Name, s.LogLevel), Metrics: registry, Messaging: s.messaging(spec)}
	if app.Pool, err = newPool(ctx, s.DatabaseURL); err != nil {
		return nil, err
	}
	registry.MustRegister(databaseGauge(app.Pool))
	app.Messaging.Logger, app.Messaging.Metrics = app.Log, registry
	if app.Bus, err = messaging.New(app.Pool, app.Messaging); err != nil {
		// loadSettings has checked the rest of the configuration.
		return nil, fmt.Errorf("AMQP_URL: %w", err)
	}
	app.Bus.Wiring().Dialer.Terms = broker.ServiceTerms()
	app.Jobs = jobs.New(app.Pool, app.Bus, jobs.Config{
		Retention: app.Messaging.InboxRetention, Grace: s.JobGrace, Logger: app.Log, Metrics: registry,
	})
	app.Workflows = workflow.NewHost(app.Pool, app.Bus, app.Jobs, workflow.Config{
		Retention: app.Messaging.InboxRetention, Logger: app.Log, Metrics: registry,
	})
	app.Keys = idempotent.New(app.Pool, app.Bus, idempotent.Config{TTL: s.IdempotencyTTL, Logger: app.Log})
	app.Go(app.Keys.Run)
	app.Go(app.Workflows.Run)
	app.Go(app.Bus.Run)
	app.Go(app.Jobs.Run)
	app.NeedsBroker(app.Bus.Ready)
	app.public, app.private = app.publicHandler(spec, s), app.adminHandler(s, registry)
	return app, nil
}
