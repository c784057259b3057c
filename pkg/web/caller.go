package web

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"
)

type callerKey struct{}

// WithCaller returns the request with the name of who has sent it, such as a tenant's id. Call it in your own authentication.
func WithCaller(r *http.Request, name string) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), callerKey{}, name))
}

// Caller returns the name given to [WithCaller]. Failing that, each Authorization header counts as a caller of its own, which
// is named by a hash. A request with neither has the name "".
func Caller(r *http.Request) string {
	if name, isNamed := r.Context().Value(callerKey{}).(string); isNamed {
		return name
	}
	if credentials := r.Header.Get("Authorization"); credentials != "" {
		return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(credentials)))
	}
	return ""
}

// CallerIsNamed reports whether the request has been through [WithCaller].
func CallerIsNamed(r *http.Request) bool { return r.Context().Value(callerKey{}) != nil }

// RequireToken admits only requests that carry the bearer token. Their caller has the name "".
func RequireToken(token string) func(http.Handler) http.Handler {
	return RequireCaller(map[string]string{token: ""})
}

// RequireCaller admits only requests that carry one of the bearer tokens. names has the caller's name for each token.
func RequireCaller(names map[string]string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
			for token, name := range names {
				if strings.EqualFold(scheme, "Bearer") && SameSecret(strings.TrimSpace(given), token) {
					next.ServeHTTP(w, WithCaller(r, name))
					return
				}
			}
			w.Header().Set("WWW-Authenticate", "Bearer")
			WriteProblem(w, Refuse(http.StatusUnauthorized, "Send the token as Authorization: Bearer <token>."))
		})
	}
}

// SameSecret compares in a time that tells nothing of either secret.
func SameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
