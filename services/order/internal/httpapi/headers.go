package httpapi

import (
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/order/internal/orders"
)

const maxKey = 255

// idempotencyKey returns nil if the request has none.
func idempotencyKey[V1 orderV1 | patchV1, Body any](r *http.Request, body Body) (*orders.Key, error) {
	values := r.Header.Values("Idempotency-Key")
	if len(values) == 0 {
		return nil, nil
	}
	name := values[0]
	if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		name = unquoted
	}
	if len(values) > 1 || name == "" || len(name) > maxKey || !utf8.ValidString(name) {
		return nil, web.Refuse(http.StatusBadRequest, "Idempotency-Key must be one value of 1 to %d bytes of UTF-8 text.", maxKey)
	}
	hash, err := fingerprint[V1](r.Method, r.URL.Path, body)
	return &orders.Key{Name: name, RequestHash: hash}, err
}

func etag(order events.Order) string { return `"` + strconv.FormatInt(order.Version, 10) + `"` }

// ifMatch makes a change conditional. Being a Change, it is checked while the order is locked.
type ifMatch struct {
	headers []string
	then    orders.Change
}

func (m ifMatch) Apply(order *events.Order) (bool, error) {
	if len(m.headers) == 0 {
		return m.then.Apply(order)
	}
	current := etag(*order)
	for tag := range strings.SplitSeq(strings.Join(m.headers, ","), ",") {
		// Shells eat quotes, so a bare version counts too.
		if tag = strings.TrimSpace(tag); tag == "*" || tag == current || `"`+tag+`"` == current {
			return m.then.Apply(order)
		}
	}
	return false, web.Refuse(http.StatusPreconditionFailed, "If-Match is stale: the order's ETag is now %s.", current)
}
