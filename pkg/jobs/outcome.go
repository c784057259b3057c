package jobs

import (
	"errors"
	"fmt"
	"time"

	"example.com/orderflow/internal/permanent"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/jobs/internal/store"
)

// What the ledger says of an attempt.
const (
	outcomeDone     = "done"
	outcomeFailed   = "failed"
	outcomeUnknown  = "unknown"
	outcomeDeferred = "deferred"
	outcomeDown     = "down"
	// outcomeSkipped is a claim that made no call.
	outcomeSkipped = "skipped"
)

// errShutdown cuts an attempt off without spending it.
var errShutdown = errors.New("cut off by a shutdown")

// skippedError parks a job without its function having been called.
type skippedError struct{ error }

// ending is what an attempt comes to, and what becomes of its job.
type ending struct {
	store.EndAttemptParams
	// pause and resume are about the job's destination.
	pause, resume bool
}

// judge decides an attempt's ending from its function's error. age is how long ago the job was first due.
func judge(job store.ClaimRow, options Options, age time.Duration, err error) ending {
	e := ending{EndAttemptParams: store.EndAttemptParams{ID: job.ID, Attempt: job.Attempts, State: string(Waiting)}}
	if err == nil {
		e.State, e.Outcome, e.Acted, e.resume = string(Done), outcomeDone, true, job.Probing
		return e
	}
	e.Error = text.Bounded(err.Error(), maxError)
	e.Unknown = outcomeIsUnknown(err)
	timeLeft := options.TimeLimit - age

	var notBefore notBeforeError
	switch {
	case errors.As(err, new(skippedError)):
		e.State, e.Outcome = string(Parked), outcomeSkipped
		return e
	case errors.Is(err, errShutdown):
		e.Outcome, e.Unknown, e.Acted = outcomeUnknown, true, true
		return e
	case errors.As(err, new(downError)):
		e.Outcome, e.pause = outcomeDown, true
	case errors.As(err, &notBefore):
		e.Outcome, e.Delay = outcomeDeferred, notBefore.wait
		e.resume = job.Probing && !e.Unknown
	default:
		e.Outcome, e.Spent = outcomeFailed, true
		e.Delay = min(options.waitAfter(int(job.Spent)+1), timeLeft)
		e.resume = job.Probing && !e.Unknown // a refusal is an answer too
	}
	// Even a plain error may follow an effect. Only "down" and "not before" say that there was none.
	e.Acted = e.Spent || e.Unknown
	if e.Unknown {
		e.Outcome = outcomeUnknown
	}

	outOfAttempts := e.Spent && int(job.Spent)+1 >= options.MaxAttempts
	if permanent.Is(err) || outOfAttempts || timeLeft <= 0 {
		e.State = string(Parked)
	}
	return e
}

// reasonToSkip is set for a job that was claimed only to be parked.
func reasonToSkip(job store.ClaimRow, options Options, age time.Duration) error {
	outOfTime := age >= options.TimeLimit
	switch State(job.Was) {
	case Paused:
		return skippedError{fmt.Errorf("its time ran out while %s was paused: %s", job.Destination, job.LastError)}
	case Running:
		if outOfTime || int(job.Spent) >= options.MaxAttempts {
			return skippedError{errors.New("its process ended during its last attempt")}
		}
	}
	return nil
}

// result is the ending as metrics and logs name it: done, parked, or else the attempt's outcome.
func (e ending) result() string {
	if State(e.State) == Parked {
		return e.State
	}
	return e.Outcome
}
