// Package console is the ops API for a browser: server-rendered pages that load nothing from other hosts.
package console

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/login"
	"example.com/orderflow/services/ops/internal/restapi"
)

//go:embed pages static
var files embed.FS

type console struct {
	restapi.Parts
	gate *login.Gate
}

// Mount adds the pages. Every form that succeeds is answered with a redirect, so that reloading repeats nothing.
func Mount(open chi.Router, parts restapi.Parts, gate *login.Gate) {
	c := console{parts, gate}
	static, _ := fs.Sub(files, "static")
	open.Get("/static/*", http.StripPrefix("/static", http.FileServerFS(static)).ServeHTTP)
	open.Get("/login", page("login", askLogin))
	open.With(restapi.Within(restapi.ReadTimeout)).Post("/login", c.logIn)
	open.With(restapi.Within(restapi.ReadTimeout)).Post("/logout", c.logOut)
	open.NotFound(c.noSuchPage(http.StatusNotFound))
	open.MethodNotAllowed(c.noSuchPage(http.StatusMethodNotAllowed))

	router := open.With(restapi.Admit(gate, refuse))
	read := router.With(restapi.Within(restapi.ReadTimeout))
	read.Get("/", page("home", c.home))
	read.Get("/trace", page("trace", c.trace))
	read.Get("/dead-letters", page("letters", c.letters))
	read.Get("/dead-letters/{id}", page("letter", c.letter))
	read.Get("/stuck", page("stuck", c.stuck))
	read.Get("/jobs", page("jobs", c.jobs))
	read.Get("/workflows", page("workflows", c.workflows))
	read.Get("/workflows/show", page("workflow", c.workflow))
	read.Get("/audit", page("audit", c.audit))
	read.Get("/audit/{id}", page("entry", c.entry))
	read.Get("/operations/{id}", page("operation", c.operation))

	read.Post("/dead-letters/{id}/reveal", form(c.reveal))
	read.Post("/operations/{id}/confirm", form(c.confirm))
	for _, action := range c.Operations.Actions {
		router.With(restapi.Within(restapi.BulkTimeout)).Post(strings.TrimPrefix(action.Address(), "/api"), form(c.preview(action)))
	}
}

func (c console) noSuchPage(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			if chi.RouteContext(r.Context()).Routes.Match(chi.NewRouteContext(), method, r.URL.Path) {
				w.Header().Add("Allow", method)
			}
		}
		if !isBrowser(r) {
			web.WriteProblem(w, web.Refuse(status, "There is no route for %s at this address.", r.Method))
			return
		}
		restapi.Admit(c.gate, refuse)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			showProblem(w, r, web.Refuse(status, "The console has no page at %s. Check the address, or choose a page from the menu.", r.URL.Path))
		})).ServeHTTP(w, r)
	}
}
