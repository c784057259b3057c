package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/restapi"
	"example.com/orderflow/services/ops/internal/services"
)

// loginForm is what the login page shows.
type loginForm struct{ Name, Next, Problem string }

func isBrowser(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

// refuse sends a browser to the login page. Anything else gets the API's answer.
func refuse(w http.ResponseWriter, r *http.Request, problem *web.Problem) {
	switch {
	case !isBrowser(r):
		restapi.RefuseProgram(w, r, problem)
	case problem.Status != http.StatusUnauthorized:
		showProblem(w, r, problem)
	case r.Method == http.MethodGet:
		http.Redirect(w, r, "/login?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
	default:
		sentFrom, _ := url.Parse(r.Referer())
		http.Redirect(w, r, "/login?expired=true&next="+url.QueryEscape(cmp.Or(sentFrom, &url.URL{}).RequestURI()), http.StatusSeeOther)
	}
}

func askLogin(r *http.Request) (loginForm, error) {
	form := loginForm{Next: r.FormValue("next")}
	if r.FormValue("expired") != "" {
		form.Problem = "Your session has expired, so nothing was done. Log in, and send the form again."
	}
	return form, nil
}

func (c console) logIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, web.MaxBody)
	form := loginForm{Name: strings.TrimSpace(r.PostFormValue("name")), Next: r.PostFormValue("next")}
	err := c.gate.LogIn(w, r, form.Name, r.PostFormValue("password"))
	if err == nil {
		http.Redirect(w, r, onThisSite(form.Next), http.StatusSeeOther)
		return
	}
	problem := restapi.ExplainLogin(w, r, err)
	form.Problem = problem.Detail
	show(w, r, loginPage(), view[loginForm]{Page: "login", Data: form, Problem: problem})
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
		problem := services.Explain(r, err)
		problem.Detail = "You are still logged in, because the session could not be ended. " + problem.Detail
		r.PostForm = url.Values{"again": {"true"}} // so that the page offers the form again
		refuse(w, r, problem)
		return
	}
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}
