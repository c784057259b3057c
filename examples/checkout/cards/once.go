package cards

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

const (
	// The provider remembers a key for 24 hours. Jobs stop well before that, and are careful if retried later.
	keyIsSafe = 23 * time.Hour
	timeLimit = 12 * time.Hour
	workers   = 16
	// storedFailures is how many 500s in a row, with nothing found after each, show that the provider is repeating one
	// that it has stored under the key. With the waits between attempts, that takes about a minute.
	storedFailures = 6
)

// Charge is what a customer is charged for, and how much.
type Charge struct {
	OrderID  string `json:"order_id"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

// Take makes a charge under the job's key. asked is when the job was added.
func Take[T jobs.Job](ctx context.Context, p Provider, a jobs.Attempt[T], charge Charge, asked time.Time) (Verdict, error) {
	return once(ctx, p, a, request[Charge]{charges, charge, asked})
}

// Refund gives a charge back under the job's key.
func Refund[T jobs.Job](ctx context.Context, p Provider, a jobs.Attempt[T], chargeID string, asked time.Time) (Verdict, error) {
	type body struct {
		ChargeID string `json:"charge_id"`
	}
	return once(ctx, p, a, request[body]{refunds, body{chargeID}, asked})
}

// Options suit a kind of job that calls the provider.
func (p Provider) Options() jobs.Options {
	return jobs.Options{
		Workers: workers, PerDestination: workers, Timeout: 2*p.Timeout + 10*time.Second,
		MaxAttempts: math.MaxInt32, TimeLimit: timeLimit, LongestWait: 30 * time.Second,
	}
}

// request is a charge or a refund.
type request[Body any] struct {
	path  string
	body  Body
	asked time.Time
}

// once takes a request to the provider's last word, and never moves its money twice. "Not found" proves nothing while
// an earlier request may be in flight, so then the request is repeated under its key.
func once[T jobs.Job, Body any](ctx context.Context, p Provider, a jobs.Attempt[T], r request[Body]) (Verdict, error) {
	failures := failuresInARow(a)
	keyMayBeForgotten := time.Since(r.asked) > keyIsSafe
	if a.Unknown || keyMayBeForgotten {
		found, err := p.find(ctx, r.path, a.Key)
		noneInFlight := failures == a.Number-1
		switch {
		case !errors.Is(err, ErrNotFound):
			return found, err
		case keyMayBeForgotten && (a.Unknown || r.path == charges):
			return Verdict{}, messaging.Permanent(fmt.Errorf("the provider may have forgotten the key, so a repeat could %s twice", a.Job.JobKind()))
		case failures >= storedFailures && noneInFlight:
			return Verdict{Refusal: "the provider answers 500 to this key, and has moved no money under it"}, nil
		case failures >= storedFailures:
			return Verdict{}, messaging.Permanent(errors.New("the provider answers 500 to this key, and an earlier request got no answer"))
		}
	}

	answer, err := post(ctx, p, r.path, a.Key, r.body)
	switch {
	case errors.Is(err, errInvalid) && a.Unknown && failures < a.Number-1: // which says nothing of a request that got no answer
		return Verdict{}, messaging.Permanent(err)
	case errors.Is(err, errInvalid):
		return Verdict{Refusal: err.Error()}, nil
	case web.HasStatus(err, http.StatusInternalServerError) && !errors.Is(err, web.ErrRepeated):
		return Verdict{}, errors.Join(err, a.SaveProgress(ctx, fmt.Sprint(failures+1, " ", a.Number)))
	}
	return answer, err
}

// failuresInARow counts the attempts just before this one that the provider answered with a 500.
func failuresInARow[T jobs.Job](a jobs.Attempt[T]) int {
	var failures, latest int
	if _, err := fmt.Sscan(a.Progress, &failures, &latest); err != nil || latest != a.Number-1 {
		return 0
	}
	return failures
}
