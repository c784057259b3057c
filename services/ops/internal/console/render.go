package console

import (
	"bytes"
	"html/template"
	"net/http"
	"strings"
	"time"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/httpapi"
	"example.com/orderflow/services/ops/internal/login"
)

// view is what the layout sees. Exactly one of Data and Problem is shown.
type view[T any] struct {
	Page, Search string
	Person       login.Person
	Data         T
	Problem      *web.Problem
}

func page[T any](name string, load func(*http.Request) (T, error)) http.HandlerFunc {
	pages := parse(name)
	return func(w http.ResponseWriter, r *http.Request) {
		v := view[T]{Page: name, Person: httpapi.Person(r), Search: r.URL.Query().Get("id")}
		status := http.StatusOK
		var err error
		if v.Data, err = load(r); err != nil {
			v.Problem = httpapi.Explain(r, err)
			status = v.Problem.Status
		}
		show(w, r, pages, status, v)
	}
}

func parse(name string) *template.Template {
	return template.Must(template.New("layout.html").Funcs(functions()).ParseFS(files, "pages/layout.html", "pages/"+name+".html"))
}

func show[T any](w http.ResponseWriter, r *http.Request, pages *template.Template, status int, v view[T]) {
	var html bytes.Buffer
	if err := pages.Execute(&html, v); err != nil {
		web.WriteProblem(w, web.Explain(r, err))
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w)
}

func functions() template.FuncMap {
	return template.FuncMap{
		"inert":   text.Inert,
		"lines":   text.InertLines,
		"clock":   func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.000") },
		"words":   func(s string) string { return strings.ReplaceAll(s, "_", " ") },
		"list":    func(items ...string) []string { return items },
		"reasons": deadletters.Reasons,
		"total":   opsapi.Total,
		// A template takes any pointer for true, so these read the figures that may be unknown.
		"count": opsapi.Figure[int],
		"held":  opsapi.Figure[int64],
		"rate":  opsapi.Figure[float64],
	}
}
