package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

// Caller carries out one type of call. Make one with [Do].
type Caller struct {
	name    string
	options jobs.Options
	// call is a callFunc of the Caller's type, and kind makes the kind of job that runs any such function.
	call any
	kind func(*Host) jobs.AnyKind
}

type callFunc[C Call] = func(context.Context, jobs.Attempt[C]) (Message, error)

// Do makes a Caller from a function that calls the outside world and returns the answer, which is then delivered to the
// workflow. The function is a job, so its errors mean what they do in package jobs, and it is retried under one key. It
// must not call the attempt's Finish. If its job is parked, the workflow receives a [GaveUp]. Several kinds of workflow can
// make the same type of call, with the same options.
func Do[C Call](call func(context.Context, jobs.Attempt[C]) (Message, error), options jobs.Options) Caller {
	options.SharedTx = true // only the library's own statements run in the Finish
	var example C
	return Caller{name: example.JobKind(), options: options, call: call, kind: func(h *Host) jobs.AnyKind {
		do := func(ctx context.Context, a jobs.Attempt[C]) error { return makeCall(ctx, h, a) }
		parked := func(ctx context.Context, tx messaging.Tx, a jobs.Attempt[C], cause error) error {
			return h.giveUp(ctx, tx, jobs.Abandoned{ID: a.ID, Kind: a.Job.JobKind(), AggregateID: a.Job.AggregateID()}, cause)
		}
		return jobs.Kind[C]{Do: do, Parked: parked, Options: options}
	}}
}

// makeCall finds the workflow that waits for the job, and brings it the answer.
func makeCall[C Call](ctx context.Context, h *Host, a jobs.Attempt[C]) error {
	kind := a.Job.JobKind()
	seen, err := h.peeker.peek(a.Job.AggregateID())
	if err != nil {
		return jobs.NotBefore(0, err)
	}
	at := slices.IndexFunc(seen, func(s sighting) bool { return callOf(s.Jobs, a.ID) != "" })
	if at < 0 {
		return a.Skip(ctx, "its workflow has gone on without it", nil)
	}
	waiter := seen[at]
	caller := h.callers[kind][waiter.Kind]
	if caller == nil {
		return jobs.NotBefore(0, fmt.Errorf("this program has no Caller of %s for the workflow %s", kind, waiter.Kind))
	}
	answer, err := caller.call.(callFunc[C])(ctx, a)
	if err != nil {
		return err
	}
	m, err := machine.Encode(answer, machine.FromAnswer)
	if err != nil {
		return messaging.Permanent(jobs.Unknown(err))
	}
	m.Call = callOf(waiter.Jobs, a.ID)
	return h.finish(ctx, a.Finish, h.kinds[waiter.Kind], waiter.ID, seen, letter{Message: m, Job: a.ID})
}

// callOf returns the key of the call that a job carries out, if the workflow with these jobs waits for it.
func callOf(stored []byte, job string) string {
	var jobIDs map[string]string
	_ = json.Unmarshal(stored, &jobIDs) // it is jsonb
	for key, id := range jobIDs {
		if call, isCall := strings.CutPrefix(key, callKey("")); isCall && id == job {
			return call
		}
	}
	return ""
}

// giveUp tells the workflow that waits for a job, if one does, that no answer is coming.
func (h *Host) giveUp(ctx context.Context, tx messaging.Tx, job jobs.Abandoned, cause error) error {
	rows, err := store.New(tx).AllOf(ctx, []string{job.AggregateID})
	at := slices.IndexFunc(rows, func(row store.MessagingWorkflow) bool { return callOf(row.Jobs, job.ID) != "" })
	if at < 0 {
		return err
	}
	d := h.kinds[rows[at].Kind]
	if d == nil {
		return fmt.Errorf("a %s waits for it, and this program cannot run that workflow", rows[at].Kind)
	}
	m := machine.GaveUp(callOf(rows[at].Jobs, job.ID), text.Bounded(cause.Error(), maxLine))
	return h.deliver(ctx, tx, d, job.AggregateID, letter{Message: m, Job: job.ID})
}

// checkCallers refuses a Caller that would take the jobs of another.
func (h *Host) checkCallers(callers []Caller) error {
	for i, caller := range callers {
		if slices.ContainsFunc(callers[:i], func(other Caller) bool { return other.name == caller.name }) {
			return fmt.Errorf("it has two Callers for %s", caller.name)
		}
		for kind, other := range h.callers[caller.name] {
			if other.options != caller.options || reflect.TypeOf(other.call) != reflect.TypeOf(caller.call) {
				return fmt.Errorf("its call %s has another type, or other options, in the workflow %s", caller.name, kind)
			}
		}
	}
	return nil
}

// wakeUp is the job of a timer. Without a Timer, it delivers the messages that wait for a program that can run the workflow.
type wakeUp struct {
	Kind  string `json:"kind"`
	ID    string `json:"id"`
	Timer string `json:"timer,omitempty"`
}

func (wakeUp) JobKind() string       { return "workflow-timer" }
func (w wakeUp) AggregateID() string { return w.ID }

// patiently is for timers and messages, which are safe however late they are. A workflow may depend on one to end.
func patiently() jobs.Options {
	return jobs.Options{MaxAttempts: math.MaxInt32, TimeLimit: 365 * 24 * time.Hour, LongestWait: 30 * time.Second, SharedTx: true}
}

func refuseCancelling[T jobs.Job](what string) func(context.Context, messaging.Tx, jobs.Attempt[T], error) error {
	return func(_ context.Context, _ messaging.Tx, _ jobs.Attempt[T], cause error) error {
		if errors.Is(cause, jobs.ErrCancelled) {
			return fmt.Errorf("its workflow waits for this %s, and might never end without it", what)
		}
		return nil
	}
}

func (h *Host) wakeUps() jobs.AnyKind {
	return jobs.Kind[wakeUp]{Options: patiently(), Parked: refuseCancelling[wakeUp]("timer"), Do: func(ctx context.Context, a jobs.Attempt[wakeUp]) error {
		d := h.kinds[a.Job.Kind]
		if d == nil {
			return jobs.NotBefore(0, fmt.Errorf("this program has no workflow %s", a.Job.Kind))
		}
		var letters []letter
		if a.Job.Timer != "" {
			letters = []letter{{Message: machine.Message{Name: a.Job.Timer, Source: machine.FromTimer}, Job: a.ID}}
		}
		seen, _ := h.peeker.peek(a.Job.ID) // if that fails, the step reads under a lock
		return h.finish(ctx, a.Finish, d, a.Job.ID, seen, letters...)
	}}
}
