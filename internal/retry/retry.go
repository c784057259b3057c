// Package retry decides whether a failed message or job gets another attempt, and after what wait.
package retry

import (
	"errors"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"

	"example.com/orderflow/internal/postgres"
)

// Policy is how often work may fail, and how long it waits after each failure.
type Policy struct {
	// Attempts is how many failures end the work.
	Attempts int
	// Wait returns the wait that follows a failure. Failures count from 1.
	Wait func(failures int) time.Duration
}

// Delays allows one retry for each delay.
func Delays(delays []time.Duration) Policy {
	return Policy{Attempts: len(delays) + 1, Wait: func(failures int) time.Duration { return delays[failures-1] }}
}

// Doubling doubles the wait from first to longest. It takes up to a quarter off each wait at random, so that work
// which failed together does not return together.
func Doubling(attempts int, first, longest time.Duration) Policy {
	const mostDoublings = 63 // after which any duration has reached the longest
	return Policy{Attempts: attempts, Wait: func(failures int) (wait time.Duration) {
		waits := backoff.ExponentialBackOff{InitialInterval: min(first, longest), MaxInterval: longest, Multiplier: 2}
		for range min(max(failures, 1), mostDoublings+1) {
			wait = waits.NextBackOff()
		}
		return wait - rand.N(wait/4+1)
	}}
}

// Reconnecting returns the growing waits between tries at a server. They are jittered so that replicas do not return in step.
func Reconnecting() *backoff.ExponentialBackOff {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.MaxInterval = 100*time.Millisecond, 3*time.Second
	return waits
}

// After says what follows the latest of the failures, which err caused.
func (p Policy) After(failures int, err error) (wait time.Duration, again bool) {
	if failures >= p.Attempts || IsPermanent(err) {
		return 0, false
	}
	return p.Wait(failures), true
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Permanent marks an error that no retry can cure. It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether err has that mark, or is about a value that the database will never accept.
func IsPermanent(err error) bool {
	return errors.As(err, new(permanentError)) || postgres.BadData(err)
}

// AskedFor reads a Retry-After header, which is a number of seconds or a date.
func AskedFor(header string) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	const longest = float64(math.MaxInt64 / time.Second)
	if seconds, _ := strconv.ParseFloat(header, 64); seconds > 0 {
		return time.Duration(min(seconds, longest) * float64(time.Second))
	}
	return 0
}
