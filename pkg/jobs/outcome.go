package jobs

import (
	"errors"
	"fmt"
	"time"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/retry"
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

// maxCrashes parks a job that keeps ending the process, however many attempts it has left. It is as many as a
// message has attempts by default.
const maxCrashes = 4

// errShutdown cuts an attempt off without spending it.
var errShutdown = errors.New("cut off by a shutdown")

// errAborted parks a job.
var errAborted = errors.New("aborted by an operator")

// skippedError parks a job without its function having been called.
type skippedError struct{ error }

// ending is what an attempt comes to, and what becomes of its job.
type ending struct {
	store.EndAttemptParams
	// answered means that the destination is working.
	answered bool
}

func succeeded(job store.ClaimRow) ending {
	return ending{answered: true, EndAttemptParams: store.EndAttemptParams{
		ID: job.ID, Attempt: job.Attempts, State: string(Done), Outcome: outcomeDone, Acted: true,
	}}
}

// judge decides an attempt's ending from its function's error, and from whether its destination has been found to be down.
func (l *lease) judge(err error, destinationIsDown bool) ending {
	job, options := l.job, l.worker.options
	if err == nil {
		return succeeded(job)
	}
	_, refused := errors.AsType[refusalError](err)
	e := ending{EndAttemptParams: store.EndAttemptParams{
		ID: job.ID, Attempt: job.Attempts, State: string(Waiting),
		Error: text.Bounded(err.Error(), maxError), Unknown: outcomeIsUnknown(err), Refused: refused,
	}}
	timeLeft := options.TimeLimit - l.age()
	askedToWait, isWait := waitIn(err)

	again := !retry.IsPermanent(err)
	switch {
	case errors.As(err, new(skippedError)):
		e.State, e.Outcome, e.Unknown = string(Parked), outcomeSkipped, false
		return e
	case errors.Is(err, errAborted):
		e.State, e.Outcome, e.Unknown, e.Acted, e.Refused = string(Parked), outcomeUnknown, true, true, false
		return e
	case errors.Is(err, errShutdown) || errors.Is(err, ErrLeaseLost):
		e.Outcome, e.Unknown, e.Acted = outcomeUnknown, true, true
		return e
	case destinationIsDown:
		// A job that is parked now is so for want of time, and must not come back with those parked for a refusal.
		e.Outcome, e.Refused, again = outcomeDown, timeLeft > 0, true
	case isWait && askedToWait > 0:
		e.Outcome, e.Delay = outcomeDeferred, askedToWait
		if askedToWait > min(options.LongestWait, timeLeft) {
			e.PutOff = askedToWait
		}
	case isWait:
		e.Outcome, e.Delay = outcomeDeferred, options.policy().Wait(int(job.Attempts))
	default:
		e.Outcome, e.Spent = outcomeFailed, true
		e.Delay, again = options.policy().After(int(job.Spent)+1, err)
	}
	e.Delay = max(min(e.Delay, timeLeft), 0)
	e.answered = job.Probing && !e.Unknown && !refused // a "no" that is about this job is an answer too

	// Even a plain error may follow an effect. Only "down" and "not before" say that there was none.
	e.Acted = e.Spent || e.Unknown
	if e.Unknown {
		e.Outcome = outcomeUnknown
	}
	if !again || timeLeft <= 0 {
		e.State, e.PutOff = string(Parked), 0
	}
	return e
}

// waitIn reports whether err says that nothing was done and that the job must wait. A wait of zero is left to us.
func waitIn(err error) (wait time.Duration, isWait bool) {
	if notBefore, ok := errors.AsType[notBeforeError](err); ok {
		return notBefore.wait, true
	}
	refusal, ok := errors.AsType[refusalError](err)
	return 0, ok && refusal.saysDown
}

// reasonToSkip is set for a job that was claimed only to be parked.
func (l *lease) reasonToSkip() error {
	outOfAttempts := l.job.Crashes > 0 && int(l.job.Spent) >= l.worker.options.MaxAttempts
	switch {
	case l.job.Crashes >= maxCrashes || outOfAttempts:
		return skippedError{guard.ErrCulprit}
	case l.job.Aborted: // its attempt ended before it could be told
		return skippedError{errAborted}
	case l.job.TooEarly:
		return skippedError{fmt.Errorf("it was asked to wait past its time limit: %s", l.job.LastError)}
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
