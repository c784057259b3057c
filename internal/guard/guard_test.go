package guard_test

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/internal/guard"
)

func TestCodeThatNeverReturnsIsAborted(t *testing.T) {
	for says, f := range map[string]func(context.Context) error{
		"panic: oh no":   func(context.Context) error { panic("oh no") },
		"runtime.Goexit": func(context.Context) error { runtime.Goexit(); return nil },
	} {
		err := guard.Run(t.Context(), f)
		assert.ErrorContains(t, err, says)
		assert.True(t, guard.Aborted(err), says)
	}
	assert.False(t, guard.Aborted(guard.Run(t.Context(), func(context.Context) error { return fs.ErrClosed })))
}

func TestCodeThatIgnoresItsDeadlineIsLeftBehindAndTakesNoFurtherStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := guard.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		began, wentOn := time.Now(), false
		err := guard.Many(func(g *guard.Guard) error {
			_ = g.Call(ctx, func(context.Context) error { time.Sleep(time.Hour); return nil })
			wentOn = true
			return nil
		})
		assert.ErrorIs(t, err, guard.ErrAbandoned)
		assert.ErrorContains(t, err, "timed out after 1m0s")
		assert.Equal(t, time.Minute+guard.Grace, time.Since(began))

		time.Sleep(2 * time.Hour)
		assert.False(t, wentOn)
	})
}

func TestErrorThatHoldsANilPointerIsSafeToUse(t *testing.T) {
	var missing *fs.PathError
	err := guard.Defuse(errors.Join(fs.ErrClosed, missing))
	assert.ErrorContains(t, err, "holds a nil pointer")
	assert.NotErrorIs(t, err, fs.ErrExist)
	assert.Same(t, fs.ErrClosed, guard.Defuse(fs.ErrClosed))
}

// enter returns how long the work waited, and the function that ends it.
func enter(t *testing.T, line *guard.Line, suspect bool) (time.Duration, func()) {
	began := time.Now()
	leave, err := line.Enter(t.Context(), suspect, nil)
	require.NoError(t, err)
	return time.Since(began), leave
}

func TestSuspectWaitsForOtherWorkAndKeepsItOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := guard.NewGate()
		handlers, jobs := gate.NewLine(), gate.NewLine()
		_, leave := enter(t, jobs, false)
		time.AfterFunc(time.Second, leave)

		waited, leave := enter(t, handlers, true)
		assert.Equal(t, time.Second, waited)
		time.AfterFunc(2*time.Second, leave)

		waited, _ = enter(t, jobs, false)
		assert.Equal(t, 2*time.Second, waited)
	})
}

func TestLongJobHoldsUpOneSuspectBrieflyAndTheNextNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := guard.NewGate()
		enter(t, gate.NewLine(), false)
		handlers := gate.NewLine()
		for _, want := range []time.Duration{5 * time.Second, 0} {
			waited, leave := enter(t, handlers, true)
			assert.Equal(t, want, waited)
			leave()
		}
	})
}

func TestSuspectThatCannotBeNotedDoesNotRunOrKeepItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := guard.NewGate().NewLine()
		_, err := line.Enter(t.Context(), true, func(context.Context) error { return fs.ErrClosed })
		assert.ErrorIs(t, err, fs.ErrClosed)
		waited, leave := enter(t, line, true)
		assert.Zero(t, waited)
		leave()
	})
}
