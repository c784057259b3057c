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
}

type unknownError struct{ error }

func (e notBeforeError) Unwrap() error { return e.error }
func (e refusalError) Unwrap() error   { return e.error }
func (e unknownError) Unwrap() error   { return e.error }

// NotBefore says that the other side has asked us to wait, as with Retry-After, and has done nothing.
// The job waits that long, and spends no attempt. With a wait of zero, the wait grows as it does after failures.
// Operators see a job that waits longer than its kind's LongestWait, and it is parked when its TimeLimit runs out.
func NotBefore(wait time.Duration, why error) error {
	return notBeforeError{orSay(why, "asked to wait"), wait}
}

// Down says that the job's destination is down or refuses our login, and has done nothing. All the jobs of that
// destination pause, and one at a time is tried until it answers. No attempts are spent. A job that still says Down
// when others get through waits by itself.
func Down(why error) error { return refusalError{error: orSay(why, "down"), saysDown: true} }

// Refused says that the other side has said no, and that you cannot tell whether it means this job or all of them.
// If it refuses three jobs with none getting through, that counts as [Down], and any of them that was parked comes
// back. Otherwise it counts as why does, which may be a permanent error.
func Refused(why error) error { return refusalError{error: orSay(why, "refused")} }

// Unknown says that the call may have had its effect. A timeout, a panic and a cut connection count as unknown
// without it. It can go inside Down or NotBefore.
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
