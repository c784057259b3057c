package restapi

import (
	"context"
	"net/http"
	"time"

	"example.com/orderflow/pkg/web"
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

func answer[T any](find func(*http.Request) (T, error)) http.HandlerFunc {
	return handle(func(w http.ResponseWriter, r *http.Request) error {
		body, err := find(r)
		if err == nil {
			web.Write(w, http.StatusOK, body)
		}
		return err
	})
}

func plainly[T any](find func(context.Context) (T, error)) func(*http.Request) (T, error) {
	return func(r *http.Request) (T, error) { return find(r.Context()) }
}

// WithID passes on the id in a request's path or query.
func WithID[T any](find func(context.Context, string) (T, error)) func(*http.Request) (T, error) {
	return func(r *http.Request) (found T, err error) {
		id, err := web.Param(r, "id")
		if err != nil {
			return found, err
		}
		return find(r.Context(), id)
	}
}
