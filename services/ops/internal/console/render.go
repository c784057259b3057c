package console

import (
	"bytes"
	"cmp"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/jobdesk"
	"example.com/orderflow/services/ops/internal/login"
	"example.com/orderflow/services/ops/internal/restapi"
	"example.com/orderflow/services/ops/internal/services"
)

// view is what the layout sees. It shows a page's filters whatever happens, and then either its Data or the Problem.
type view[T any] struct {
	Page   string
	Person login.Person
	// Query is what was typed into the filters.
	Query   url.Values
	Data    T
	Problem *web.Problem
	// Live has the page keep itself current.
	Live bool
}

func page[T any](name string, load func(*http.Request) (T, error)) http.HandlerFunc {
	pages := parse(name)
	return func(w http.ResponseWriter, r *http.Request) {
		v := view[T]{Page: name, Live: name == "home" || name == "trace" || name == "operation"}
		var err error
		if v.Data, err = load(r); err != nil {
			v.Problem = services.Explain(r, err)
		}
		show(w, r, pages, v)
	}
}

// typed is a form as it was sent, to be corrected and sent again.
type typed struct {
	Action          string
	Visible, Hidden url.Values
}

// showProblem answers a request that has no page of its own.
func showProblem(w http.ResponseWriter, r *http.Request, problem *web.Problem) {
	form := typed{Visible: url.Values{}, Hidden: url.Values{}}
	for name, values := range r.PostForm {
		if form.Action = r.URL.Path; name == "reason" || strings.HasPrefix(name, fieldPrefix) {
			form.Visible[name] = values
		} else {
			form.Hidden[name] = values
		}
	}
	show(w, r, problemPage(), view[typed]{Page: "problem", Data: form, Problem: problem})
}

// Each of these is parsed once, when it is first needed.
var (
	// layout is what all the pages share. It is never executed, so it can always be cloned.
	layout = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("layout.html").Funcs(functions()).ParseFS(files, "pages/layout.html"))
	})
	problemPage = sync.OnceValue(func() *template.Template { return parse("problem") })
	loginPage   = sync.OnceValue(func() *template.Template { return parse("login") })
)

func parse(name string) *template.Template {
	return template.Must(template.Must(layout().Clone()).ParseFS(files, "pages/"+name+".html"))
}

func show[T any](w http.ResponseWriter, r *http.Request, pages *template.Template, v view[T]) {
	v.Person, v.Query = restapi.Person(r.Context()), r.URL.Query()
	status := http.StatusOK
	if v.Problem != nil {
		status = v.Problem.Status
		v.Live = r.Method == http.MethodGet && (v.Live || status >= http.StatusInternalServerError) // so that it recovers by itself
	}
	var html bytes.Buffer
	if err := pages.Execute(&html, v); err != nil {
		web.WriteProblem(w, web.Explain(r, err))
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w)
}

// heading names a problem in plainer words than HTTP's.
func heading(problem *web.Problem) string {
	return cmp.Or(map[int]string{
		http.StatusBadRequest:          "Something needs changing",
		http.StatusUnprocessableEntity: "Something needs changing",
		http.StatusConflict:            "That cannot be done now",
		http.StatusNotFound:            "There is no such thing",
		http.StatusMethodNotAllowed:    "There is no such thing",
		http.StatusBadGateway:          "A service does not answer",
		http.StatusServiceUnavailable:  "A server is down",
	}[problem.Status], problem.Title)
}

// with returns the query with one value changed, as a link. An empty value removes it.
func with(query url.Values, name, value string) template.URL {
	changed := url.Values{name: {value}}
	for other, values := range query {
		if other != name && !strings.HasSuffix(other, "cursor") {
			changed[other] = values
		}
	}
	return template.URL("?" + changed.Encode()) // every part of it has been escaped
}

// filterField is a labelled input of a page's filters.
type filterField struct{ Name, Label, Value string }

func functions() template.FuncMap {
	return template.FuncMap{
		"inert":     text.Inert,
		"lines":     text.InertLines,
		"clock":     func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.000") },
		"second":    func(t time.Time) string { return t.UTC().Format(time.DateTime) },
		"words":     strings.NewReplacer("_", " ", "-", " ", fieldPrefix, "").Replace,
		"firstLine": text.FirstLine,
		"field": func(query url.Values, name, label string) filterField {
			return filterField{name, label, query.Get(name)}
		},
		"list":      func(items ...string) []string { return items },
		"same":      func(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) },
		"heading":   heading,
		"query":     with,
		"reasons":   deadletters.Reasons,
		"jobStates": jobdesk.States,
		// A template takes any pointer for true, so these read the figures that may be unknown.
		"count": opsapi.Figure[int],
		"held":  opsapi.Figure[int64],
		"rate":  opsapi.Figure[float64],
	}
}
