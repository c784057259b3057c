// Package guard runs a user's code so that nothing it does, short of ending the process, stops its caller.
package guard

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// Grace is how long code may take to return after its context has ended.
const Grace = time.Second

// ErrAbandoned means that the code may still be running.
var ErrAbandoned = errors.New("it ignored its context, and was left running")

var (
	errExited = errors.New("it ended its goroutine without returning (runtime.Goexit)")
	errPanic  = errors.New("panic")
)

// Aborted reports that the code never returned, so nobody knows how far it got.
func Aborted(err error) bool {
	return errors.Is(err, ErrAbandoned) || errors.Is(err, errExited) || errors.Is(err, errPanic)
}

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
	return Many(func(g *Guard) error { return g.Call(ctx, f) })
}

// Guard watches calls that share a goroutine, which is much cheaper than one each.
type Guard struct {
	result chan error
	// current is the context of the call in progress. Whoever swaps it for nil decides how that call ended.
	current atomic.Pointer[context.Context]
}

// Many calls steps on a goroutine of its own, and returns when that does or when one of its calls is aborted.
// Only what it passes to [Guard.Call] is bounded in time.
func Many(steps func(*Guard) error) error {
	g := &Guard{result: make(chan error, 2)} // an abandoned goroutine still sends when it ends
	go func() {
		err := errExited
		defer func() { g.result <- err }()
		defer Recover(&err)
		err = steps(g)
	}()
	return <-g.result
}

// Call is Run on the guard's goroutine. If f is abandoned, or ends that goroutine, Call never returns: the
// error goes to the caller of Many.
func (g *Guard) Call(ctx context.Context, f func(context.Context) error) error {
	call := &ctx
	g.current.Store(call)
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(Grace, func() {
			if g.current.CompareAndSwap(call, nil) {
				g.result <- withCause(ctx, ErrAbandoned)
			}
		})
	})
	defer stop()

	err := protect(ctx, f)
	if abandoned := !g.current.CompareAndSwap(call, nil); abandoned {
		runtime.Goexit() // others own the steps' state by now
	}
	return withCause(ctx, err)
}

func protect(ctx context.Context, f func(context.Context) error) (err error) {
	defer Recover(&err)
	return Defuse(f(ctx))
}

func withCause(ctx context.Context, err error) error {
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", context.Cause(ctx), err)
	}
	return err
}

// Recover turns a panic into an error. It must be deferred.
func Recover(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("%w: %v\n%s", errPanic, value, debug.Stack())
	}
}
