package httpapi

import (
	"fmt"
	"net/http"
	"strings"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
)

// Login reads OPS_USERS, and returns middleware that admits only those operators. A browser attaches a
// remembered login to any request, so it also refuses writes that another site started.
func Login(users string) (func(http.Handler) http.Handler, error) {
	passwords := map[string]string{}
	for entry := range strings.SplitSeq(users, ",") {
		name, password, _ := strings.Cut(strings.TrimSpace(entry), ":")
		if name == "" || password == "" || name == audit.Automatic || passwords[name] != "" || !text.Storable(name) {
			return nil, fmt.Errorf("OPS_USERS: entry %d must be name:password, with a name of its own that is not %q", len(passwords)+1, audit.Automatic)
		}
		passwords[name] = password
	}
	crossSite := http.NewCrossOriginProtection()
	return func(next http.Handler) http.Handler {
		return web.Handle(func(w http.ResponseWriter, r *http.Request) error {
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'")
			if err := crossSite.Check(r); err != nil {
				return web.Refuse(http.StatusForbidden, "Requests from other sites are refused.")
			}
			name, given, _ := r.BasicAuth()
			if password, known := passwords[name]; !web.SameSecret(given, password) || !known {
				w.Header().Set("WWW-Authenticate", `Basic realm="Orderflow ops", charset="UTF-8"`)
				return web.Refuse(http.StatusUnauthorized, "Log in with a name and password from OPS_USERS.")
			}
			next.ServeHTTP(w, r)
			return nil
		})
	}, nil
}

// Actor is the operator behind a request that Login admitted.
func Actor(r *http.Request, reason string) audit.Actor {
	name, _, _ := r.BasicAuth()
	return audit.Actor{Name: name, Reason: reason}
}
