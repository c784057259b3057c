package restapi

import (
	"context"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/services"
)

const (
	// ReadTimeout bounds a request that only looks.
	ReadTimeout = 30 * time.Second
	// BulkTimeout bounds one that may send many messages.
	BulkTimeout = time.Hour
)

// Within gives requests a time limit in place of the server's own.
func Within(limit time.Duration) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := context.WithTimeout(r.Context(), limit)
			defer cancel()
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(limit + ReadTimeout))
			next.ServeHTTP(w, r.WithContext(ctx))
		})
	}
}

func handle(handler func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handler(w, r); err != nil {
			web.WriteProblem(w, services.Explain(r, err))
		}
	}
}

// WatchDatabase ends a request that only looks if it waits for a database that is frozen.
func WatchDatabase(db database.DB) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				ctx, stop := db.Watch(r.Context())
				defer stop()
				r = r.WithContext(ctx)
			}
			next.ServeHTTP(w, r)
		})
	}
}

// Load reads a request as its route describes it, and answers it. The API and the console both do so.
func Load[In, Out any](answer func(context.Context, In) (Out, error)) func(*http.Request) (Out, error) {
	return func(r *http.Request) (out Out, err error) {
		in, err := endpoint.ReadTrimmed[In](r)
		if err != nil {
			return out, err
		}
		return answer(r.Context(), in)
	}
}

// ByID adapts a function of an id.
func ByID[Out any](find func(context.Context, string) (Out, error)) func(context.Context, adminapi.ID) (Out, error) {
	return func(ctx context.Context, named adminapi.ID) (Out, error) { return find(ctx, named.ID) }
}

func serve[In, Out any](router chi.Router, route endpoint.Route[In, Out], answer func(context.Context, In) (Out, error)) {
	router.Method(route.Method, route.Path, handle(func(w http.ResponseWriter, r *http.Request) error {
		out, err := Load(answer)(r)
		if err == nil {
			route.Write(w, out)
		}
		return err
	}))
}
