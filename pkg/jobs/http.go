package jobs

import (
	"errors"
	"net"
	"net/http"
	"time"

	"example.com/orderflow/pkg/web"
)

// FromHTTP says what the error of a call through web.Client means for a job. Deal first with the statuses that
// are answers, such as a 402 from a card provider. It returns nil for nil.
//
//	no connection             Down
//	any Retry-After           NotBefore, for as long as that says; after a 5xx, Unknown as well
//	401, 403                  Down for the jobs that get this answer; each other job is still tried
//	429                       NotBefore, for a growing wait
//	any other 3xx or 4xx      an ordinary failure
//	5xx, or no whole answer   Unknown
//	web.ErrRepeated           Unknown, whatever came of the repeat
func FromHTTP(err error) error {
	outcome := fromStatus(err)
	refusal, answered := errors.AsType[*web.Problem](err)
	switch {
	case !answered || refusal.RetryAfter <= 0:
		return outcome
	case outcomeIsUnknown(outcome):
		err = outcome
	}
	return NotBefore(max(refusal.RetryAfter, time.Second), err)
}

func fromStatus(err error) error {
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
		return refusalError{error: err, saysDown: true, ofCredentials: true}
	case refusal.Status == http.StatusTooManyRequests:
		return NotBefore(0, err)
	}
	return err
}
