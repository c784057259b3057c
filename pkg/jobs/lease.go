package jobs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/jobs/internal/slots"
	"example.com/orderflow/pkg/jobs/internal/store"
)

const (
	// leaseTime is how long a job stays with a process that has fallen silent.
	leaseTime  = 20 * time.Second
	renewEvery = leaseTime / 4
	// stopTime is how long an attempt may go without a renewal. It is told to stop before another can begin.
	stopTime = leaseTime - 2*time.Second

	queryTimeout = transaction.QueryTimeout
)

// lease is one attempt's hold on its job. Every write names the attempt, so one that was presumed dead and
// comes back changes nothing.
type lease struct {
	job     store.ClaimRow
	worker  *worker
	claimed time.Time
	// started is called just before the user's function, which is the moment that a rate counts.
	started func()
	// calling is the context of the call.
	calling context.Context
	// stop ends the attempt's context, and expiry calls it if the lease is not renewed in time.
	stop   context.CancelCauseFunc
	expiry *time.Timer
	// recording ends when a shutdown leaves no more time to record the attempt.
	recording context.Context
	// sawRefusal is set if its destination has refused another job meanwhile.
	sawRefusal atomic.Bool
	// ended is set once the attempt's end has committed.
	ended atomic.Bool
	// finishing is the context of the latest Finish. It ends when that does, with its error as the cause.
	finishing atomic.Pointer[context.Context]
}

// runningKey holds the lease in the context of an attempt.
type runningKey struct{}

// identity is the zero Job for a nil lease.
func (l *lease) identity() wiring.Job {
	if l == nil || l.job.Key == nil {
		return wiring.Job{}
	}
	return wiring.Job{ID: l.job.ID, Kind: l.worker.name, Key: *l.job.Key}
}

func (l *lease) slot() slots.Job {
	return slots.Job{ID: l.job.ID, Destination: l.job.Destination, Bytes: len(l.job.Args)}
}

// age is how long ago the job was first due.
func (l *lease) age() time.Duration { return l.job.Age + time.Since(l.claimed) }

// leases renews all of a runner's leases with one statement, on a connection that no job can take.
type leases struct {
	queries *store.Queries

	mu   sync.Mutex
	held map[*lease]bool
}

// keep renews the lease until release is called. The context that it returns ends if the lease is lost.
func (ls *leases) keep(ctx context.Context, l *lease) (_ context.Context, release func()) {
	ctx, l.stop = context.WithCancelCause(ctx)
	l.expiry = time.AfterFunc(stopTime-time.Since(l.claimed), func() { l.stop(ErrLeaseLost) })
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.held[l] = true

	return ctx, func() {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		delete(ls.held, l)
		l.expiry.Stop()
		l.stop(nil)
	}
}

// freshen renews a lease whose commit was slow, and reports false if it has been lost meanwhile.
func (ls *leases) freshen(ctx context.Context, l *lease) bool {
	if time.Since(l.claimed) < renewEvery {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	l.claimed = time.Now()
	owned, _ := ls.queries.Renew(ctx, store.RenewParams{Lease: leaseTime, Ids: []uuid.UUID{l.job.ID}, Attempts: []int32{l.job.Attempts}})
	return len(owned) > 0
}

func (ls *leases) list() []*lease {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return slices.Collect(maps.Keys(ls.held))
}

// abort ends the context of any attempt at the job.
func (ls *leases) abort(id string) {
	for _, l := range ls.list() {
		if l.job.ID.String() == id {
			l.stop(errAborted)
		}
	}
}

func (ls *leases) renew(ctx context.Context) (more bool, err error) {
	held := ls.list()
	if len(held) == 0 {
		return false, nil
	}
	params := store.RenewParams{Lease: leaseTime}
	for _, l := range held {
		params.Ids, params.Attempts = append(params.Ids, l.job.ID), append(params.Attempts, l.job.Attempts)
	}

	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	began := time.Now()
	rows, err := ls.queries.Renew(ctx, params)
	if err != nil {
		return false, fmt.Errorf("renew %d leases: %w", len(held), err)
	}
	owned := make(map[store.RenewRow]bool, len(rows))
	for _, row := range rows {
		owned[row] = true
	}
	for _, l := range held {
		switch hasFinished := l.finishing.Load() != nil; {
		case owned[store.RenewRow{ID: l.job.ID, Attempts: l.job.Attempts}]:
			l.expiry.Reset(stopTime - time.Since(began))
		case hasFinished: // which has ended the job, or will learn that it is lost
			l.expiry.Stop()
		default:
			l.stop(ErrLeaseLost)
		}
	}
	return false, nil
}
