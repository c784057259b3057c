// Package console is the ops API for a browser: server-rendered pages that load nothing from other hosts.
package console

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/httpapi"
	"example.com/orderflow/services/ops/internal/login"
)

//go:embed pages static
var files embed.FS

type console struct {
	httpapi.Parts
	db   database.DB
	gate *login.Gate
}

// Mount adds the pages. Every form's answer is a redirect to its result, so that reloading repeats nothing.
func Mount(open chi.Router, parts httpapi.Parts, db database.DB, gate *login.Gate) {
	c := console{parts, db, gate}
	static, _ := fs.Sub(files, "static")
	open.Get("/static/*", http.StripPrefix("/static", http.FileServerFS(static)).ServeHTTP)
	open.Get("/login", page("login", askLogin))
	open.With(httpapi.Within(httpapi.ReadTimeout)).Post("/login", c.logIn)
	open.With(httpapi.Within(httpapi.ReadTimeout)).Post("/logout", c.logOut)

	router := open.With(httpapi.Admit(gate, refuse))
	read, bulk := router.With(httpapi.Within(httpapi.ReadTimeout)), router.With(httpapi.Within(httpapi.BulkTimeout))
	read.Get("/", page("flow", c.flow))
	read.Get("/trace", page("trace", httpapi.WithID(c.Tracer.Trace)))
	read.Get("/dead-letters", page("letters", c.letters))
	read.Get("/dead-letters/{id}", page("letter", c.letter))
	read.Get("/stuck", page("stuck", c.stuck))
	read.Get("/workflows", page("workflows", c.workflows))
	read.Get("/workflows/show", page("workflow", c.ShowWorkflow))
	read.Get("/audit", page("audit", c.audit))
	read.Get("/audit/{id}", page("entry", c.entry))
	read.Get("/results/{id}", page("result", c.result))

	read.Post("/dead-letters/{id}/reveal", c.form(c.reveal))
	bulk.Post("/dead-letters/{action:replay|discard}", c.form(c.actOnLetters))
	read.Post("/stuck/{id}/retry", c.form(c.retryOne))
	bulk.Post("/stuck/{action:retry|discard}", c.form(c.actOnStuck))
	read.Post("/workflows/act", c.form(c.actOnWorkflow))
	read.Post("/held/skip", c.form(c.skip))
	bulk.Post("/restores/{action:refill|dismiss}", c.form(c.decide))
}
