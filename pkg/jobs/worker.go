package jobs

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/pkg/jobs/internal/slots"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
)

const (
	// During a shutdown, attempts get callGrace to return, and until endGrace to be recorded.
	callGrace = 5 * time.Second
	endGrace  = 7 * time.Second
	// gatherTime lets a worker with few free slots claim for several at once.
	gatherTime = 10 * time.Millisecond
)

// worker runs the jobs of one kind. Where the relay holds row locks while it publishes, a job takes a lease,
// because its call may last far longer than a transaction should.
type worker struct {
	name     string
	kind     AnyKind
	options  Options
	bus      *messaging.Bus
	queries  *store.Queries
	log      *slog.Logger
	attempts *prometheus.CounterVec
	slots    *slots.Slots
	suspects suspects
	// wake starts a step, and rescheduled tells the clock that a job has a new due time.
	wake, rescheduled loop.Signal
}

// step claims as many due jobs as there is room for, and starts each.
func (w *worker) step(ctx context.Context) (more bool, err error) {
	if w.slots.Crowded() {
		loop.Sleep(ctx, gatherTime)
	}
	room, saturated := w.slots.Room()
	if room == 0 || ctx.Err() != nil {
		return false, nil // until an attempt ends
	}
	claimed, err := w.claim(ctx, room, saturated) // commits the leases and the ledger rows, before any call
	for _, job := range claimed {
		l := &lease{job: job, options: w.options, bus: w.bus, queries: w.queries, claimed: time.Now()}
		w.slots.Go(job.ID, job.Destination, func() { w.attempt(ctx, l) })
	}
	return len(claimed) == room, err
}

// claim is not cut off by a shutdown, which could leave jobs leased with nobody to run them.
func (w *worker) claim(ctx context.Context, room int, saturated []string) ([]store.ClaimRow, error) {
	ctx, stop := loop.Linger(ctx, callGrace)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	claimed, err := w.queries.Claim(ctx, store.ClaimParams{
		Kind: w.name, MaxRows: int32(room), Saturated: saturated, RunningHere: w.slots.Running(), Lease: leaseTime,
	})
	if err != nil {
		return nil, fmt.Errorf("claim %s jobs: %w", w.name, err)
	}
	return claimed, nil
}

// attempt makes the call, and records how it ended. If the process dies in between, the lease runs out, and
// the next attempt is told that this one's outcome is unknown.
func (w *worker) attempt(ctx context.Context, l *lease) {
	ctx, span := tracing.Start(withOrigin(ctx, l.job), w.spanName(), trace.WithSpanKind(trace.SpanKindClient))
	bound, err := w.prepare(l)
	if err == nil {
		err = w.call(ctx, l, bound)
	}
	if l.ended.Load() { // by Finish, after which nothing that the function returns can matter
		err = nil
	}
	tracing.End(span, err)

	e := judge(l.job, w.options, l.age(), err)
	if !l.ended.Load() {
		err = w.record(ctx, l, e, bound, err)
	}
	w.report(ctx, l, e, err)
}

// withOrigin gives the job the lineage and trace of the transaction that added it.
func withOrigin(ctx context.Context, job store.ClaimRow) context.Context {
	return lineage.With(tracing.Restore(ctx, job.Traceparent, job.Tracestate), lineage.Lineage{
		CorrelationID: job.CorrelationID,
		CausationID:   job.CausationID,
		AggregateID:   job.AggregateID,
		Headers:       lineage.DecodeHeaders(job.Headers),
	})
}

func (w *worker) spanName() string { return "send " + w.name }

// prepare returns an error for a job that is to be parked with no call.
func (w *worker) prepare(l *lease) (functions, error) {
	bound, err := w.decode(l)
	if err != nil {
		return functions{}, skippedError{err}
	}
	return bound, reasonToSkip(l.job, w.options, l.age())
}

func (w *worker) decode(l *lease) (bound functions, err error) {
	defer guard.Recover(&err)
	return w.kind.bind(l)
}

// call runs the user's function, and renews the lease meanwhile.
func (w *worker) call(ctx context.Context, l *lease, bound functions) error {
	lingering, stop := loop.Linger(ctx, callGrace)
	defer stop()
	leased, lost := context.WithCancelCause(lingering)
	defer lost(nil)
	go l.keep(leased, lost)

	err := w.callInTurn(leased, l, bound)
	if err != nil && lingering.Err() != nil {
		return fmt.Errorf("%w: %w", errShutdown, err)
	}
	return err
}

func (w *worker) callInTurn(ctx context.Context, l *lease, bound functions) error {
	leave, err := w.suspects.takeTurn(ctx, l.job)
	if err != nil {
		return err
	}
	defer leave()
	limited, cancel := guard.WithTimeout(ctx, w.options.Timeout)
	defer cancel()
	err = guard.Run(limited, bound.do)
	unfinished := l.awaitFinish(ctx) // a Finish can outlast the attempt's time, and its error can be dropped
	return cmp.Or(err, unfinished)
}

// record ends an attempt that did not call Finish.
func (w *worker) record(ctx context.Context, l *lease, e ending, bound functions, cause error) error {
	ctx, stop := loop.Linger(ctx, endGrace)
	defer stop()
	if State(e.State) == Parked && bound.parked != nil {
		return l.park(ctx, e, func(ctx context.Context, tx messaging.Tx) error { return bound.parked(ctx, tx, cause) })
	}
	return l.end(ctx, e, nil)
}

// report is given the error, if any, of recording the ending.
func (w *worker) report(ctx context.Context, l *lease, e ending, unrecorded error) {
	level, what := slog.LevelWarn, "job will be tried again"
	switch {
	case unrecorded != nil:
		what, e.Error = "job's outcome was not recorded", unrecorded.Error()
	case State(e.State) == Done:
		level, what = slog.LevelInfo, "job done"
	case State(e.State) == Parked:
		level, what = slog.LevelError, "job parked"
	case e.pause:
		what = "job's destination is down, and pauses"
	}
	if unrecorded == nil {
		w.attempts.WithLabelValues(w.name, e.result()).Inc()
	}
	if State(e.State) == Waiting || e.resume {
		w.rescheduled.Notify()
	}
	w.log.LogAttrs(ctx, level, what,
		slog.String("job_id", l.job.ID.String()),
		slog.String("aggregate_id", l.job.AggregateID),
		slog.String("correlation_id", l.job.CorrelationID),
		slog.String("causation_id", l.job.CausationID),
		slog.Int("attempt", int(l.job.Attempts)),
		slog.String("error", e.Error))
}
