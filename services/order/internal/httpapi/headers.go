package httpapi

import (
	"net/http"
	"strconv"
	"strings"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent"
	"example.com/orderflow/services/order/internal/orders"
)

// identify returns what makes two writes the same request.
func identify[V1 orderV1 | patchV1, Body any](r *http.Request, body Body) (request idempotent.Request, err error) {
	if request.Key, err = idempotent.Key(r); err != nil || request.Key == "" {
		return request, err
	}
	if strings.HasPrefix(request.Key, "import:") { // so that a file of orders is safe to import again at any time
		request.KeepFor = messaging.Forever
	}
	request.Fingerprint, err = fingerprint[V1](r.Method, r.URL.Path, body)
	return request, err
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
