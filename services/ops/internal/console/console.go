// Package console is the ops API for a browser: server-rendered pages that load nothing from other hosts.
package console

import (
	"bytes"

	"embed"
	"html/template"
	"io/fs"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/httpapi"
	"example.com/orderflow/services/ops/internal/ops"
	"example.com/orderflow/services/ops/internal/store"
)

//go:embed pages static
var files embed.FS

type console struct{ ops *ops.Ops }

// Mount adds the pages.
func Mount(router chi.Router, o *ops.Ops) {
	c := console{o}
	read, bulk := router.With(httpapi.Within(httpapi.ReadTimeout)), router.With(httpapi.Within(httpapi.BulkTimeout))
	read.Get("/", page("flow", c.flow))
	read.Get("/trace", page("trace", func(r *http.Request) (opsapi.Trace, error) {
		id, err := web.Param(r, "id")
		if err != nil {
			return opsapi.Trace{}, err
		}
		return o.Trace(r.Context(), id)
	}))
	read.Get("/dead-letters", page("letters", c.letters))
	read.Get("/dead-letters/{id}", page("letter", func(r *http.Request) (opsapi.LetterDetail, error) {
		return o.Show(r.Context(), chi.URLParam(r, "id"))
	}))
	read.Post("/dead-letters/{id}/reveal", page("letter", func(r *http.Request) (opsapi.LetterDetail, error) {
		return o.Reveal(r.Context(), actor(r), chi.URLParam(r, "id"))
	}))
	bulk.Post("/dead-letters/{action:replay|discard}", page("outcome", c.act))
	read.Get("/stuck", page("stuck", c.stuck))
	read.Post("/stuck/{id}/retry", page("stuck", c.retryOne))
	bulk.Post("/stuck/{action:retry|discard}", page("resolved", c.actOnStuck))
	read.Post("/held/skip", page("stuck", c.skip))
	read.Get("/audit", page("audit", func(r *http.Request) (web.Page[opsapi.AuditEntry], error) { return httpapi.Audit(r, o) }))
	static, _ := fs.Sub(files, "static")
	router.Get("/static/*", http.StripPrefix("/static", http.FileServerFS(static)).ServeHTTP)
}

func actor(r *http.Request) ops.Actor { return httpapi.Actor(r, r.FormValue("reason")) }

type flowPage struct {
	opsapi.Status
	Parked int64
	Recent []opsapi.AuditEntry
}

func (c console) flow(r *http.Request) (p flowPage, err error) {
	if p.Status, err = c.ops.Status(r.Context()); err != nil {
		return p, err
	}
	for _, count := range p.DeadLetters {
		p.Parked += count
	}
	p.Recent, err = c.ops.Audit(r.Context(), "", math.MaxInt64, 4)
	return p, err
}

type lettersPage struct {
	web.Page[opsapi.Letter]
	Filter opsapi.Filter
	Groups []store.GroupLettersRow
}

func (c console) letters(r *http.Request) (p lettersPage, err error) {
	p.Filter = httpapi.Filter(r)
	if p.Page, err = httpapi.Letters(r, c.ops); err != nil {
		return p, err
	}
	p.Groups, err = c.ops.Groups(r.Context())
	return p, err
}

type outcomePage struct {
	opsapi.Outcome
	Action    string
	Selection opsapi.Selection
}

// act is a dry run unless the form carries the mark that only a dry run's page gives it.
func (c console) act(r *http.Request) (p outcomePage, err error) {
	p.Action = chi.URLParam(r, "action")
	upTo, _ := strconv.ParseInt(r.PostFormValue("up_to"), 10, 64)
	p.Selection = opsapi.Selection{
		IDs: r.PostForm["id"], Filter: httpapi.Filter(r), All: r.FormValue("all") != "", Force: r.FormValue("force") != "", UpTo: upTo, DryRun: upTo <= 0,
	}
	act := c.ops.Replay
	if p.Action == "discard" {
		act = c.ops.Discard
	}
	p.Outcome, err = act(r.Context(), actor(r), p.Selection)
	return p, err
}

// view is what the layout sees. Exactly one of Data and Problem is shown.
type view[T any] struct {
	Page, Operator, Search string
	Data                   T
	Problem                *web.Problem
}

func page[T any](name string, load func(*http.Request) (T, error)) http.HandlerFunc {
	pages := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"inert": text.Inert,
		"lines": text.InertLines,
		"clock": func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.000") },
		"words": func(s string) string { return strings.ReplaceAll(s, "_", " ") },
	}).ParseFS(files, "pages/layout.html", "pages/"+name+".html"))

	return web.Handle(func(w http.ResponseWriter, r *http.Request) (err error) {
		v := view[T]{Page: name, Operator: httpapi.Actor(r, "").Name, Search: r.URL.Query().Get("id")}
		status := http.StatusOK
		if v.Data, err = load(r); err != nil {
			v.Problem = web.Explain(r, err)
			status = v.Problem.Status
		}
		var html bytes.Buffer
		if err := pages.Execute(&html, v); err != nil {
			return err
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = html.WriteTo(w)
		return nil
	})
}
