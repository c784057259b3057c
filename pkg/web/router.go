package web

import (
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"
)

// NewRouter returns a router whose own refusals are problem details too.
func NewRouter() *chi.Mux {
	router := chi.NewRouter()
	router.Use(headAsGet(router))
	router.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		WriteProblem(w, Refuse(http.StatusNotFound, "There is no such route."))
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch} {
			if router.Match(chi.NewRouteContext(), method, r.URL.Path) {
				allowed = append(allowed, method)
			}
		}
		if slices.Contains(allowed, http.MethodGet) {
			allowed = append(allowed, http.MethodHead)
		}
		w.Header()["Allow"] = allowed
		WriteProblem(w, Refuse(http.StatusMethodNotAllowed, "This route does not take %s.", r.Method))
	})
	return router
}

// headAsGet answers HEAD from the GET route, unless it has one of its own. Unlike chi's GetHead, it works in a router
// that another has handed every method to.
func headAsGet(router *chi.Mux) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodHead && !router.Match(chi.NewRouteContext(), r.Method, r.URL.Path) {
				chi.RouteContext(r.Context()).RouteMethod = http.MethodGet
			}
			next.ServeHTTP(w, r)
		})
	}
}
