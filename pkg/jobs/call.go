package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
)

// recordingGrace is how much longer than its call an attempt has to be recorded during a shutdown.
const recordingGrace = 2 * time.Second

// attempt makes the call, and records how it ended. If the process dies in between, the lease runs out, and
// the next attempt is told that this one's outcome is unknown.
func (w *worker) attempt(ctx context.Context, l *lease) {
	ctx, span := lineage.StartSpan(withOrigin(ctx, l), "send "+w.name, trace.WithSpanKind(trace.SpanKindClient))
	recording, stopRecording := loop.Linger(ctx, w.grace+recordingGrace)
	defer stopRecording()
	l.recording = recording
	calling, stopCalling := loop.Linger(ctx, w.grace)
	defer stopCalling()
	leased, release := w.leases.keep(calling, l)
	defer release()

	var bound functions
	leave, err := w.takeTurn(leased, l)
	if err == nil {
		defer leave() // only once it is recorded, since a Parked function can end the process too
		bound, err = w.call(leased, l)
	}
	switch {
	case l.ended.Load(): // by Finish, after which nothing that the function returns can matter
		err = nil
	case err != nil && errors.Is(context.Cause(leased), errAborted):
		err = fmt.Errorf("%w: %w", errAborted, err)
	case err != nil && calling.Err() != nil:
		err = fmt.Errorf("%w: %w", errShutdown, err)
	case err != nil && leased.Err() != nil:
		err = fmt.Errorf("%w: %w", ErrLeaseLost, err)
	}
	l.started() // if it never did, it never will
	lineage.EndSpan(span, err)

	e := l.judge(err, w.weighRefusal(recording, l, err))
	unrecorded := w.record(recording, l, e, bound, err)
	if e.answered {
		w.noteAnswer(recording, l)
	}
	w.report(ctx, l, e, unrecorded)
}

// withOrigin gives the job the lineage and trace of the transaction that added it.
func withOrigin(ctx context.Context, l *lease) context.Context {
	ctx = context.WithValue(ctx, runningKey{}, l)
	return lineage.With(lineage.RestoreTrace(ctx, l.job.Traceparent, l.job.Tracestate), lineage.Lineage{
		CorrelationID:  l.job.CorrelationID,
		CausationID:    l.job.CausationID,
		AggregateID:    l.job.AggregateID,
		AggregateOwner: l.job.AggregateOwner,
		Headers:        lineage.DecodeHeaders(l.job.Headers),
	})
}

// takeTurn has a job that may be what ends the process run by itself, and notes that first.
func (w *worker) takeTurn(ctx context.Context, l *lease) (leave func(), err error) {
	if l.job.Deaths < guard.DeathsToSuspect {
		return w.line.Enter(ctx, false, nil)
	}
	return w.line.Enter(ctx, true, func(ctx context.Context) error {
		if owned, err := w.connections.queries.NoteAlone(ctx, store.NoteAloneParams{ID: l.job.ID, Attempt: l.job.Attempts}); owned == 0 {
			return errors.Join(ErrLeaseLost, err)
		}
		return nil
	})
}

// call decodes the job and runs the user's function, unless the job is to be parked with no call.
func (w *worker) call(ctx context.Context, l *lease) (functions, error) {
	if crashedWhileBeingParked := l.job.Crashes > maxCrashes; crashedWhileBeingParked {
		return functions{}, l.reasonToSkip()
	}
	ctx, cancel := guard.WithTimeout(ctx, w.options.Timeout)
	defer cancel()
	l.calling = ctx

	decoded := make(chan functions, 1)
	err := guard.Run(ctx, func(ctx context.Context) error {
		bound, err := w.kind.bind(l) // which may run an UnmarshalJSON of the user's
		if err != nil {
			return err
		}
		decoded <- bound
		if err := l.reasonToSkip(); err != nil {
			return err
		}
		l.started()
		return w.bus.Wiring().Around(ctx, l.work(wiring.JobWork), nil, bound.do)
	})
	select {
	case bound := <-decoded:
		unfinished := l.awaitFinish() // a Finish can outlast the attempt's time, and its error can be dropped
		return bound, cmp.Or(err, unfinished)
	default:
		return functions{}, skippedError{err}
	}
}

// record ends the attempt, unless its Finish has.
func (w *worker) record(ctx context.Context, l *lease, e ending, bound functions, cause error) error {
	switch {
	case l.ended.Load():
		return nil
	case State(e.State) == Parked && bound.parked != nil:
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
	case e.Outcome == outcomeDown:
		what = "job's destination is down, and pauses"
	}
	if unrecorded == nil {
		w.attempts.WithLabelValues(w.name, e.result()).Inc()
	}
	if State(e.State) != Done {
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

// work describes the attempt to a middleware.
func (l *lease) work(as string) wiring.Work {
	return wiring.Work{Type: as, Name: l.worker.name, ID: l.job.ID.String(), AggregateID: l.job.AggregateID, Attempt: int(l.job.Attempts)}
}
