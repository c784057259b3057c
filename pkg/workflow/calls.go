package workflow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

// Caller carries out one type of call. Make one with [Do].
type Caller struct {
	kind func(*Host, *machine.Definition) jobs.AnyKind
}

// Do makes a Caller from a function that calls the outside world and returns the answer, which is then delivered to the
// workflow. The function is a job, so its errors mean what they do in package jobs, and it is retried under one key. It
// must not call the attempt's Finish. If its job is parked, the workflow receives a [GaveUp].
func Do[C Call](call func(context.Context, jobs.Attempt[C]) (Message, error), options jobs.Options) Caller {
	options.SharedTx = true // only the library's own statements run in the Finish
	return Caller{kind: func(h *Host, d *machine.Definition) jobs.AnyKind {
		do := func(ctx context.Context, a jobs.Attempt[C]) error {
			id, kind := a.Job.AggregateID(), a.Job.JobKind()
			if mayHaveBeenParked := a.Number > 1; mayHaveBeenParked {
				if wanted, err := h.waitsFor(ctx, d, id, kind, a.ID); !wanted {
					return err
				}
			}
			answer, err := call(ctx, a)
			if err != nil {
				return err
			}
			m, err := machine.Encode(answer, machine.FromAnswer)
			if err != nil {
				return messaging.Permanent(jobs.Unknown(err))
			}
			m.Call = kind
			return a.Finish(ctx, h.delivering(ctx, d, id, letter{Message: m, Job: a.ID}))
		}
		parked := func(ctx context.Context, tx messaging.Tx, a jobs.Attempt[C], cause error) error {
			m := machine.GaveUp(a.Job.JobKind(), text.Bounded(cause.Error(), maxLine))
			return h.deliver(ctx, tx, d, a.Job.AggregateID(), letter{Message: m, Job: a.ID})
		}
		return jobs.Kind[C]{Do: do, Parked: parked, Options: options}
	}}
}

// waitsFor is false for a parked job that an operator retries after its workflow has gone on without it.
func (h *Host) waitsFor(ctx context.Context, d *machine.Definition, id, kind, job string) (bool, error) {
	waits, err := h.queries.WaitsFor(ctx, store.WaitsForParams{Kind: d.Kind, ID: id, Key: callKey(kind), Job: job})
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return false, jobs.NotBefore(0, err)
	}
	return waits, nil
}

// wakeUp is the job of a timer. Without a Timer, it delivers the messages that wait for a program that can run the workflow.
type wakeUp struct {
	Kind  string `json:"kind"`
	ID    string `json:"id"`
	Timer string `json:"timer,omitempty"`
}

func (wakeUp) JobKind() string       { return "workflow-timer" }
func (w wakeUp) AggregateID() string { return w.ID }

func (h *Host) wakeUps() jobs.AnyKind {
	// A timer is safe however late it is, and a workflow may depend on it to end.
	patiently := jobs.Options{MaxAttempts: math.MaxInt32, TimeLimit: 365 * 24 * time.Hour, LongestWait: 30 * time.Second, SharedTx: true}
	refuseCancelling := func(_ context.Context, _ messaging.Tx, _ jobs.Attempt[wakeUp], cause error) error {
		if errors.Is(cause, jobs.ErrCancelled) {
			return errors.New("its workflow waits for this timer, and might never end without it")
		}
		return nil
	}
	return jobs.Kind[wakeUp]{Options: patiently, Parked: refuseCancelling, Do: func(ctx context.Context, a jobs.Attempt[wakeUp]) error {
		d := h.kinds[a.Job.Kind]
		if d == nil {
			return jobs.NotBefore(0, fmt.Errorf("this program has no workflow %s", a.Job.Kind))
		}
		var letters []letter
		if a.Job.Timer != "" {
			letters = []letter{{Message: machine.Message{Name: a.Job.Timer, Source: machine.FromTimer}, Job: a.ID}}
		}
		return a.Finish(ctx, h.delivering(ctx, d, a.Job.ID, letters...))
	}}
}
