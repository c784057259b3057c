// Package guard runs a user's code so that nothing it does, short of ending the process, stops its caller.
package guard

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// Grace is how long code may take to return after its context has ended.
const Grace = time.Second

// ErrAbandoned means that the code may still be running.
var ErrAbandoned = errors.New("it ignored its context, and was left running")

var errExited = errors.New("it ended its goroutine without returning (runtime.Goexit)")

// WithTimeout returns a context that ends after limit, and whose cause then says so.
func WithTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, timeout(limit))
}

type timeout time.Duration

func (t timeout) Error() string { return "timed out after " + time.Duration(t).String() }
func (t timeout) Unwrap() error { return context.DeadlineExceeded }

// Run calls f on a goroutine of its own. A panic or a runtime.Goexit becomes an error. So does staying on
// for longer than Grace after ctx has ended: Go cannot stop a goroutine, so f is then left behind.
func Run(ctx context.Context, f func(context.Context) error) error {
	result := make(chan error, 1)
	go func() {
		err := errExited
		defer func() { result <- err }()
		defer Recover(&err)
		if err = f(ctx); err != nil {
			_ = err.Error() // a nil pointer in an error panics here, where that is caught
		}
	}()

	err := await(ctx, result)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", context.Cause(ctx), err)
	}
	return err
}

func await(ctx context.Context, result <-chan error) error {
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-result:
		return err
	case <-time.After(Grace):
		return ErrAbandoned
	}
}

// Recover, when deferred, turns a panic into an error.
func Recover(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
	}
}
