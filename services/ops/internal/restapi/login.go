package restapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/login"
	"example.com/orderflow/services/ops/internal/services"
)

// Protect goes before every route. A browser attaches its login to any request, so it refuses writes that another
// site started.
func Protect(next http.Handler) http.Handler {
	crossSite := http.NewCrossOriginProtection()
	return web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'")
		if err := crossSite.Check(r); err != nil {
			return web.Refuse(http.StatusForbidden, "Requests from other sites are refused.")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

type personKey struct{}

// Admit lets operators do anything, and viewers only read. Whatever acts or reveals is a POST, so a new route needs
// no thought. refuse answers everyone else.
func Admit(gate *login.Gate, refuse func(http.ResponseWriter, *http.Request, *web.Problem)) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := context.WithTimeout(r.Context(), ReadTimeout)
			person, err := gate.Identify(r.WithContext(ctx))
			cancel()
			r = r.WithContext(context.WithValue(r.Context(), personKey{}, person))
			switch onlyReads := r.Method == http.MethodGet || r.Method == http.MethodHead; {
			case err != nil:
				refuse(w, r, ExplainLogin(w, r, err))
			case !onlyReads && !person.MayAct:
				refuse(w, r, web.Refuse(http.StatusForbidden, "A viewer can look, but neither act nor reveal."))
			default:
				next.ServeHTTP(w, r)
			}
		})
	}
}

// ExplainLogin is Explain for the errors of a login.
func ExplainLogin(w http.ResponseWriter, r *http.Request, err error) *web.Problem {
	switch {
	case errors.Is(err, login.ErrAnonymous):
		return web.Refuse(http.StatusUnauthorized, "Log in with your name and password.")
	case errors.Is(err, login.ErrWrongPassword):
		return web.Refuse(http.StatusUnauthorized, "That name and password do not match.")
	case errors.Is(err, login.ErrTooManyTries):
		w.Header().Set("Retry-After", fmt.Sprint(login.TryEvery.Seconds()))
		return web.Refuse(http.StatusTooManyRequests, "There have been too many wrong passwords. Try again in %s.", login.TryEvery)
	case errors.Is(err, login.ErrNoRole):
		return web.Refuse(http.StatusForbidden, "You are in none of the groups of OPS_PROXY_OPERATORS or OPS_PROXY_VIEWERS.")
	}
	return services.Explain(r, err)
}

// RefuseProgram answers orderctl and scripts, which log in by HTTP Basic.
func RefuseProgram(w http.ResponseWriter, _ *http.Request, problem *web.Problem) {
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="Orderflow ops", charset="UTF-8"`)
	}
	web.WriteProblem(w, problem)
}

// Person is who is behind a request that has been admitted.
func Person(ctx context.Context) login.Person {
	person, _ := ctx.Value(personKey{}).(login.Person)
	return person
}

// Actor is that person in the audit log.
func Actor(ctx context.Context, reason string) audit.Actor {
	return audit.Actor{Name: Person(ctx).Name, Reason: reason}
}
