package idempotent

import (
	"fmt"
	"net/http"
	"regexp"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent/internal/store"
)

// Unless the program names a caller, other credentials may mean another person, who must not get the first answer, or the same
// person with a new token, whose request must not run twice. The only answer that is safe for both is a refusal.

var (
	credentialHeader = regexp.MustCompile(`(?i)auth|cookie|token|key|secret|session|user|email|tenant|account|principal|assertion|jwt|cert`)
	ordinaryHeader   = regexp.MustCompile(`(?i)idempoten|^user-agent$`)
)

// identity is a key and who has sent it, as they are stored.
type identity struct {
	store.GetParams
	// credentials is nil for a caller who has been named.
	credentials *string
}

func identify(r *http.Request, key string) identity {
	if key == "" {
		return identity{}
	}
	id := identity{GetParams: store.GetParams{Key: hashOf(key), Caller: hashOf(web.Caller(r)), Unnamed: !web.CallerIsNamed(r)}}
	if id.Unnamed {
		id.credentials = new(hashOf(credentialsOf(r)))
	}
	return id
}

func credentialsOf(r *http.Request) string {
	shown := http.Header{}
	for name, values := range r.Header {
		if credentialHeader.MatchString(name) && !ordinaryHeader.MatchString(name) {
			shown[name] = values
		}
	}
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		shown.Set("Certificate", string(r.TLS.PeerCertificates[0].Raw))
	}
	return fmt.Sprintf("%q", shown) // which sorts the names
}
