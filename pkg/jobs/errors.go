package jobs

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"example.com/orderflow/internal/guard"
)

// ErrLeaseLost is returned to an attempt that no longer owns its job. Another attempt has it, or has ended it.
var ErrLeaseLost = errors.New("jobs: this attempt no longer owns its job")

type notBeforeError struct {
	error
	wait time.Duration
}

// refusalError may be about one job, or about its whole destination. refusals.go finds out which.
type refusalError struct {
	error
	// saysDown is the function's own belief that it is the destination.
	saysDown bool
	// ofCredentials means that jobs with other credentials may get through.
	ofCredentials bool
	// wait is how long the destination has asked to be left alone.
	wait time.Duration
}

type unknownError struct{ error }

func (e notBeforeError) Unwrap() error { return e.error }
func (e refusalError) Unwrap() error   { return e.error }
func (e unknownError) Unwrap() error   { return e.error }

// NotBefore reports that the other service has done nothing and has asked you to wait, as with Retry-After. The job
// waits that long, and the attempt is not counted. With a wait of zero, the wait grows as it does after failures. A job
// that waits longer than its kind's LongestWait appears in "orderctl stuck", and is parked when its TimeLimit runs out.
func NotBefore(wait time.Duration, why error) error {
	return notBeforeError{orSay(why, "asked to wait"), wait}
}

// Down reports that the job's destination has done nothing, because it is down or refuses your login. All jobs for that
// destination pause, and one at a time is tried until one succeeds. Those attempts are not counted. If other jobs
// succeed while this one still returns Down, only this one waits.
func Down(why error) error { return refusalError{error: orSay(why, "down"), saysDown: true} }

// DownFor is [Down] for a destination that has said how long all its jobs must wait. None is tried until then, unless its
// time limit runs out.
func DownFor(wait time.Duration, why error) error {
	return refusalError{error: orSay(why, "down"), saysDown: true, wait: max(wait, 0)}
}

// Refused reports a refusal that may be about this job or about your whole account. If the destination refuses three
// jobs and none succeeds in between, it is treated as [Down], and any of those jobs that was parked is tried again.
// Otherwise the job fails with why, which may be a permanent error.
func Refused(why error) error { return refusalError{error: orSay(why, "refused")} }

// Unknown reports that the call may have had its effect, which sets Attempt.Unknown on every later attempt. A timeout, a
// panic and a cut connection count as unknown without it. You can pass its result to Down or NotBefore.
func Unknown(why error) error { return unknownError{orSay(why, "the outcome is unknown")} }

func orSay(err error, text string) error {
	if err == nil {
		return errors.New(text)
	}
	return err
}

// outcomeIsUnknown is true unless the function itself came to a conclusion.
func outcomeIsUnknown(err error) bool {
	var network *net.OpError
	if errors.As(err, &network) && network.Op == "dial" {
		return errors.As(err, new(unknownError)) // nothing was sent
	}
	cutOff := network != nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	interrupted := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) || guard.Aborted(err)
	return cutOff || interrupted || errors.As(err, new(unknownError))
}
