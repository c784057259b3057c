package jobs

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.com/orderflow/internal/retry"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
)

// One refusal cannot show whether a job or its whole destination is in trouble. So each destination has a count of the
// jobs that it has refused since one last got through. A job counts only once: if it is refused again after another has
// got through, the trouble is its own.
const (
	// refusalsToPause is how many jobs must return Refused before their destination pauses. One Down is enough.
	refusalsToPause = 3
	// evidenceTime is how long a refusal that would park its job waits to learn what becomes of other jobs.
	evidenceTime = 2 * time.Second
	// refusalsKept is how long a count is remembered.
	refusalsKept = 7 * 24 * time.Hour
)

// weighRefusal reports whether err shows the job's destination to be down, and if so pauses that.
func (w *worker) weighRefusal(ctx context.Context, l *lease, err error) (destinationIsDown bool) {
	refusal, refused := errors.AsType[refusalError](err)
	if !refused {
		return false
	}
	down, failure := w.pauseIfDown(ctx, l, refusal, !l.job.RefusedBefore)
	if wouldPark := !down && failure == nil && retry.IsPermanent(err); wouldPark {
		loop.Sleep(ctx, evidenceTime)
		down, failure = w.pauseIfDown(ctx, l, refusal, false)
	}
	if failure != nil { // then the job is not blamed
		w.log.WarnContext(ctx, "cannot note a refusal", "job_id", l.job.ID, "error", failure)
		return true
	}
	return down
}

func (w *worker) pauseIfDown(ctx context.Context, l *lease, refusal refusalError, isNew bool) (down bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	queries, destination := w.connections.queries, l.job.Destination
	noted, err := queries.NoteRefusal(ctx, store.NoteRefusalParams{Destination: destination, IsNew: isNew, AttemptAge: time.Since(l.claimed)})
	if err != nil {
		return false, err
	}
	for _, other := range w.leases.list() {
		if other.job.Destination == destination {
			other.sawRefusal.Store(true)
		}
	}

	down = noted.Jobs >= refusalsToPause || refusal.saysDown && noted.Jobs > 0 || refusal.wait > 0
	switch {
	case !down && noted.HasRecovered: // the attempt began while every job was being refused
		return true, nil
	case !down && l.job.Probing:
		return false, w.resume(ctx, l)
	case !down:
		return false, nil
	}
	pause := store.PauseParams{Destination: destination, Reason: text.Bounded(refusal.Error(), maxError), HoldsAll: !refusal.ofCredentials}
	pause.Wait = min(refusal.wait, w.options.TimeLimit)
	if err := queries.Pause(ctx, pause); err != nil || refusal.saysDown {
		return true, err
	}
	return true, queries.ReviveRefused(ctx, store.ReviveRefusedParams{Destination: destination, Enough: refusalsToPause})
}

// noteAnswer ends the destination's trouble, if it has any. Should that fail, the next job that gets through does it.
func (w *worker) noteAnswer(ctx context.Context, l *lease) {
	destination := l.job.Destination
	if !l.job.Probing && !l.job.HasRefused && !l.sawRefusal.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	queries := w.connections.queries
	err := cmp.Or(
		// A job may have been parked just as its destination was pausing.
		queries.ReviveRefused(ctx, store.ReviveRefusedParams{Destination: destination, Enough: refusalsToPause}),
		queries.ClearRefusals(ctx, store.ClearRefusalsParams{Destination: destination, Enough: refusalsToPause}),
		w.resume(ctx, l),
	)
	if err != nil {
		w.log.WarnContext(ctx, "cannot resume a destination", "job_id", l.job.ID, "error", err)
	}
	w.rescheduled.Notify()
}

// resume ends the destination's pause, and then wakes its lanes. One statement for both could deadlock with a claim.
func (w *worker) resume(ctx context.Context, l *lease) error {
	queries := w.connections.queries
	ended, err := queries.Resume(ctx, store.ResumeParams{Destination: l.job.Destination, AttemptAge: time.Since(l.claimed)})
	if ended == 0 {
		return err
	}
	return queries.WakeLanes(ctx, []string{l.job.Destination})
}
