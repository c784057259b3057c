package wiring

import (
	"sync"
	"time"

	"example.com/orderflow/internal/adminapi"
)

const (
	// failuresToReport keeps one unlucky request from raising an alarm.
	failuresToReport = 3
	// successesToRecover in a row on the route that failed last, or quietToRecover with no failure, end the trouble.
	successesToRecover = 20
	quietToRecover     = time.Minute
)

// Requests notices that a service's public routes are failing, which its health checks cannot: a database whose disk is
// full still answers them.
type Requests struct {
	mu        sync.Mutex
	failing   adminapi.FailingRequests
	last      time.Time
	successes int
}

// Note is told of each request. cause is empty for one that did not fail.
func (r *Requests) Note(route, cause string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cause == "" {
		if route == r.failing.Route {
			r.successes++
		}
		return
	}
	if r.hasRecovered() {
		r.failing = adminapi.FailingRequests{Since: time.Now()}
	}
	r.failing.Count++
	r.failing.Route, r.failing.Cause, r.last, r.successes = route, cause, time.Now(), 0
}

func (r *Requests) hasRecovered() bool {
	return r.successes >= successesToRecover || time.Since(r.last) > quietToRecover
}

// Failing is nil while all is well.
func (r *Requests) Failing() *adminapi.FailingRequests {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failing.Count < failuresToReport || r.hasRecovered() {
		return nil
	}
	return new(r.failing)
}
