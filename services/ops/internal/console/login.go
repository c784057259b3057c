package console

import (
	"net/http"
	"net/url"
	"strings"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/httpapi"
)

// loginForm is what the login page shows.
type loginForm struct{ Name, Next, Problem string }

// refuse sends a browser to the login page. Anything else gets the API's answer.
func refuse(w http.ResponseWriter, r *http.Request, problem *web.Problem) {
	switch isBrowser := strings.Contains(r.Header.Get("Accept"), "text/html"); {
	case !isBrowser:
		httpapi.RefuseProgram(w, r, problem)
	case problem.Status != http.StatusUnauthorized:
		page("result", func(*http.Request) (result, error) { return result{}, problem })(w, r)
	case r.Method == http.MethodGet:
		http.Redirect(w, r, "/login?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
	default:
		http.Redirect(w, r, "/login", http.StatusSeeOther)
	}
}

func askLogin(r *http.Request) (loginForm, error) { return loginForm{Next: r.FormValue("next")}, nil }

func (c console) logIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, web.MaxBody)
	form := loginForm{Name: strings.TrimSpace(r.PostFormValue("name")), Next: r.PostFormValue("next")}
	err := c.gate.LogIn(w, r, form.Name, r.PostFormValue("password"))
	if err == nil {
		http.Redirect(w, r, onThisSite(form.Next), http.StatusSeeOther)
		return
	}
	problem := httpapi.ExplainLogin(w, r, err)
	form.Problem = problem.Detail
	show(w, r, parse("login"), problem.Status, view[loginForm]{Page: "login", Data: form})
}

// onThisSite keeps a link to the login page from leading somewhere else afterwards.
func onThisSite(next string) string {
	u, err := url.Parse(next)
	if err != nil || u.Host != "" {
		return "/"
	}
	return (&url.URL{Path: "/" + strings.TrimLeft(u.Path, `/\`), RawQuery: u.RawQuery}).String()
}

func (c console) logOut(w http.ResponseWriter, r *http.Request) {
	if err := c.gate.LogOut(w, r); err != nil {
		refuse(w, r, httpapi.Explain(r, err))
		return
	}
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}
