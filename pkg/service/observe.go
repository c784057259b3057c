package service

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	semconv "go.opentelemetry.io/otel/semconv/v1.37.0"
	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

const (
	correlationHeader = "X-Correlation-Id"
	maxCorrelationID  = 255
)

// observer gives each request a correlation id, its metrics and a log line, and names its span. All of them name the
// route's pattern and never the URL, which is unbounded and may hold personal data.
type observer struct {
	log      *slog.Logger
	failures *wiring.Requests
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newObserver(log *slog.Logger, registerer prometheus.Registerer, failures *wiring.Requests) observer {
	return observer{
		log: log, failures: failures,
		requests: promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{
			Name: "http_requests_total", Help: "Requests by route and class of status code.",
		}, []string{"method", "route", "code"}),
		duration: promauto.With(registerer).NewHistogramVec(prometheus.HistogramOpts{
			Name: "http_request_duration_seconds", Help: "Time to answer a request.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
		}, []string{"method", "route"}),
	}
}

func (o observer) startAtZero(routes chi.Routes) {
	_ = chi.Walk(routes, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		for _, code := range []string{"2xx", "4xx", "5xx"} {
			o.requests.WithLabelValues(method, route, code)
		}
		o.duration.WithLabelValues(method, route)
		return nil
	})
}

func (o observer) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
		began := time.Now()
		w := middleware.NewWrapResponseWriter(plain, r.ProtoMajor)
		var failure error
		ctx := postgres.WithFailure(r.Context(), &failure)

		id := r.Header.Get(correlationHeader)
		refused := len(id) > maxCorrelationID || !text.Storable(id)
		if id == "" || refused {
			id = uuid.Must(uuid.NewV7()).String()
		}
		w.Header().Set(correlationHeader, id)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if refused {
			web.WriteProblem(w, web.Refuse(http.StatusBadRequest, "%s must be UTF-8 text of at most %d bytes.", correlationHeader, maxCorrelationID))
		} else {
			web.Handle(recovering(next))(w, r.WithContext(messaging.WithCorrelationID(ctx, id)))
		}

		method, route, status := r.Method, chi.RouteContext(ctx).RoutePattern(), cmp.Or(w.Status(), http.StatusOK)
		if route == "" || status == http.StatusMethodNotAllowed {
			method, route = "other", "unmatched"
		}
		if status >= http.StatusInternalServerError && failure != nil {
			o.failures.Note(method+" "+route, postgres.Cause(failure))
		} else if status < http.StatusBadRequest {
			o.failures.Note(method+" "+route, "")
		}
		took := time.Since(began)
		o.requests.WithLabelValues(method, route, strconv.Itoa(status/100)+"xx").Inc()
		o.duration.WithLabelValues(method, route).Observe(took.Seconds())
		describeSpan(trace.SpanFromContext(ctx), method, route, status)
		level := slog.LevelInfo
		if r.Method == http.MethodGet || r.Method == http.MethodHead {
			level = slog.LevelDebug
		}
		o.log.LogAttrs(ctx, level, "request", slog.String("method", method), slog.String("route", route),
			slog.Int("status", status), slog.Float64("seconds", took.Seconds()), slog.String("correlation_id", id))
	})
}

// describeSpan also writes over what otelhttp has recorded of the caller.
func describeSpan(span trace.Span, method, route string, status int) {
	if !span.IsRecording() {
		return
	}
	span.SetName(method + " " + route)
	span.SetAttributes(semconv.HTTPRoute(route), semconv.URLPath(route), semconv.URLQuery(""))
	span.SetAttributes(semconv.ClientAddress(""), semconv.NetworkPeerAddress(""))
	if status >= http.StatusInternalServerError {
		span.SetAttributes(semconv.ErrorTypeKey.String(strconv.Itoa(status)))
	}
}

func recovering(next http.Handler) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) (err error) {
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
			}
		}()
		next.ServeHTTP(w, r)
		return nil
	}
}
