package jobs

import (
	"errors"
	"net"
	"net/http"
	"time"

	"example.com/orderflow/pkg/web"
)

const defaultRetryAfter = time.Second

// FromHTTP says what the error of a call through web.Client means for a job. Deal first with the statuses that
// are answers, such as a 402 from a card provider. It returns nil for nil.
//
//	no connection, 401, 403   Down
//	429                       NotBefore, for as long as Retry-After says
//	any other 4xx             an ordinary failure
//	5xx, or no whole answer   Unknown
//	web.ErrRepeated           Unknown, whatever came of the repeat
func FromHTTP(err error) error {
	var refusal *web.Problem
	var network *net.OpError
	switch {
	case err == nil:
		return nil
	case errors.Is(err, web.ErrRepeated):
		return Unknown(err)
	case errors.As(err, &network) && network.Op == "dial":
		return Down(err)
	case !errors.As(err, &refusal) || refusal.Status >= http.StatusInternalServerError:
		return Unknown(err)
	case refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden:
		return Down(err)
	case refusal.Status == http.StatusTooManyRequests:
		return NotBefore(max(refusal.RetryAfter, defaultRetryAfter), err)
	}
	return err
}
