package httpapi

import (
	"bytes"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"

	"example.com/orderflow/pkg/web"
)

const (
	smallBody = 64 << 10
	// largeBodyBytes is how much of larger bodies is worked on at once. Each takes about ten times its size.
	largeBodyBytes = 6 << 20
)

// paceLargeBodies has a large request wait for room. It reads the body first, so that a slow sender holds none.
func paceLargeBodies() func(http.Handler) http.Handler {
	room := semaphore.NewWeighted(largeBodyBytes)
	return func(next http.Handler) http.Handler {
		return web.Handle(func(w http.ResponseWriter, r *http.Request) error {
			if mayBeLarge := r.ContentLength < 0 || r.ContentLength > smallBody; mayBeLarge && r.ContentLength <= web.MaxBody {
				var read bytes.Buffer
				size, _ := io.CopyN(&read, r.Body, web.MaxBody) // the handler meets any failure, or any more, itself
				r.Body = io.NopCloser(io.MultiReader(&read, r.Body))
				if err := room.Acquire(r.Context(), size); err != nil {
					return err
				}
				defer room.Release(size)
			}
			next.ServeHTTP(w, r)
			return nil
		})
	}
}
