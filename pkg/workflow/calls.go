package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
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
	at := slices.IndexFunc(seen, func(s sighting) bool { return waitsFor(s.MessagingWorkflow, kind, a.ID) })
	if at < 0 {
		return a.Skip(ctx, "its workflow has gone on without it", nil)
	}
	waiter := seen[at].MessagingWorkflow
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
	m.Call = kind
	return a.Finish(ctx, h.delivering(ctx, h.kinds[waiter.Kind], waiter.ID, seen, letter{Message: m, Job: a.ID}))
}

func waitsFor(row store.MessagingWorkflow, call, job string) bool {
	var jobIDs map[string]string
	return json.Unmarshal(row.Jobs, &jobIDs) == nil && jobIDs[callKey(call)] == job
}

// giveUp tells the workflow that waits for a job, if one does, that no answer is coming.
func (h *Host) giveUp(ctx context.Context, tx messaging.Tx, job jobs.Abandoned, cause error) error {
	rows, err := store.New(tx).AllOf(ctx, []string{job.AggregateID})
	at := slices.IndexFunc(rows, func(row store.MessagingWorkflow) bool { return waitsFor(row, job.Kind, job.ID) })
	if at < 0 {
		return err
	}
	d := h.kinds[rows[at].Kind]
	if d == nil {
		return fmt.Errorf("a %s waits for it, and this program cannot run that workflow", rows[at].Kind)
	}
	m := machine.GaveUp(job.Kind, text.Bounded(cause.Error(), maxLine))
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
		seen, _ := h.peeker.peek(a.Job.ID) // if that fails, the step reads under a lock
		return a.Finish(ctx, h.delivering(ctx, d, a.Job.ID, seen, letters...))
	}}
}
