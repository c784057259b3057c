package service

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/orderflow/api"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

const (
	maxHeaderBytes = 64 << 10
	readTimeout    = 10 * time.Second
	requestTimeout = 15 * time.Second
	writeTimeout   = time.Minute
	idleTimeout    = 2 * time.Minute
	readyTimeout   = 2 * time.Second
)

func (a *App) publicHandler(spec Spec, s settings) http.Handler {
	router := web.NewRouter()
	observer := newObserver(a.Log, a.Metrics, &a.Bus.Wiring().Requests)
	router.Use(traceRequests(), observer.observe)
	// Workers start after setup, when the routes are known.
	a.Go(func(context.Context) { observer.startAtZero(router) })
	router.Get("/openapi.yaml", serveOpenAPI(spec.OpenAPI))

	a.OpenRouter = router.With(deadline, a.requireMigrated)
	a.Router = router.With()
	if !spec.OwnLogin {
		if tokens := s.tokens(); len(tokens) > 0 {
			a.Router.Use(web.RequireCaller(tokens))
		}
		a.Router.Use(deadline)
	}
	a.Router.Use(a.requireMigrated)
	return router
}

func (a *App) adminHandler(s settings, registry *prometheus.Registry) http.Handler {
	router := web.NewRouter()
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) {
		web.Write(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) { a.answerProbe(w, r, a.brokerOK) })
	// The public routes need no broker, so this is the probe for a load balancer.
	router.Get("/servingz", func(w http.ResponseWriter, r *http.Request) { a.answerProbe(w, r, nil) })
	router.Get("/openapi.yaml", serveOpenAPI(api.Admin))
	router.Method(http.MethodGet, "/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	router.With(deadline, a.requireMigrated).Handle("/messaging/*", a.Bus.AdminHandler(s.AdminToken))
	router.With(deadline, a.requireMigrated).Handle("/jobs/*", a.Jobs.AdminHandler(s.AdminToken))
	router.With(deadline, a.requireMigrated).Handle("/workflows/*", a.Workflows.AdminHandler(s.AdminToken))
	a.Admin = web.NewRouter() // served nowhere, unless there is a token to guard it
	if s.AdminToken != "" {
		a.Admin = router.With(web.RequireToken(s.AdminToken), deadline, a.requireMigrated)
	}
	return router
}

func serveOpenAPI(document string) http.HandlerFunc {
	return web.Handle(func(w http.ResponseWriter, _ *http.Request) error {
		if document == "" {
			return web.Refuse(http.StatusNotFound, "This service has no OpenAPI document.")
		}
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = io.WriteString(w, document)
		return nil
	})
}

// readiness names the dependency at fault.
type readiness struct {
	Status   string `json:"status"`
	Database string `json:"database,omitempty"`
	Broker   string `json:"broker,omitempty"`
	// Consumer is set for one that is connected, and makes no progress.
	Consumer string `json:"consumer,omitempty"`
}

func (a *App) answerProbe(w http.ResponseWriter, r *http.Request, brokerChecks []func() error) {
	if a.leaving.Load() {
		web.Write(w, http.StatusServiceUnavailable, readiness{Status: "stopping"})
		return
	}
	answer := readiness{Status: "not ready"}
	if err := checkPool(r.Context(), a.Pool); err != nil {
		answer.Database = err.Error()
	} else if !a.migrated.Load() {
		answer.Database = "not migrated yet"
	}
	var problems []error
	for _, check := range brokerChecks {
		problems = append(problems, check())
	}
	// Nothing tries the broker before the migrations are done, so until then it is not to blame.
	switch err := errors.Join(problems...); {
	case err == nil || !a.migrated.Load():
	case errors.Is(err, messaging.ErrStalled):
		answer.Consumer = err.Error()
	default:
		answer.Broker = err.Error()
	}
	if cmp.Or(answer.Database, answer.Broker, answer.Consumer) != "" {
		web.Write(w, http.StatusServiceUnavailable, answer)
		return
	}
	web.Write(w, http.StatusOK, readiness{Status: "ready"})
}

func (a *App) requireMigrated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !a.migrated.Load() {
			web.WriteProblem(w, web.Refuse(http.StatusServiceUnavailable, "The service is waiting for its database."))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func deadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}
