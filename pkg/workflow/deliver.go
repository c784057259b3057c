package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

const (
	// maxSteps is how long a history can be, beside the end of each child. Past it, each message goes to review.
	maxSteps = 10_000
	maxLine  = 4000
)

// letter is a message on its way to a workflow. Its exported fields are stored while the workflow cannot be read.
type letter struct {
	machine.Message
	// Job is the id of the job that brings a timer or the end of a call.
	Job string `json:"job,omitempty"`

	callerWaits bool
	// needsStart means that it is refused, and not held, if its workflow has not started.
	needsStart bool
	// by says who has taken an action, and why.
	by string
	// report, if set, is told how the workflow stood before.
	report *Standing
}

// locked is one workflow in a transaction.
type locked struct {
	store.MessagingWorkflow
	host       *Host
	definition *machine.Definition
	tx         messaging.Tx
	instance   machine.Instance
	// now is by the database's clock, which timers go by too.
	now time.Time
	// jobIDs has the job of each timer and call that the workflow waits for. Any other job's message is stale.
	jobIDs map[string]string
	// origin gives its calls and events their ids.
	origin lineage.Origin
}

// queries hold back the statements that need no answer.
func (w *locked) queries() *store.Queries { return store.New(w.tx.Wiring().Own()) }

func timerKey(name string) string { return "timer " + name }
func callKey(key string) string   { return "call " + key }

// parkedKey is that of a call's job that has been parked, and ends with the workflow's review.
func parkedKey(job string) string { return "parked " + job }

// deliver is every step's transaction: lock the workflow, run its rule, and write what the rule asked for.
func (h *Host) deliver(ctx context.Context, tx messaging.Tx, d *machine.Definition, id string, letters ...letter) error {
	w, err := h.lock(ctx, tx, d, id, letters)
	if err != nil || w == nil {
		return err
	}
	return w.take(ctx, letters)
}

// read returns the messages that have waited for a program that can run the workflow.
func (w *locked) read(ctx context.Context) (waiting []letter, err error) {
	if err := cmp.Or(json.Unmarshal(w.Waiting, &waiting), json.Unmarshal(w.Jobs, &w.jobIDs), w.readOrigin(ctx)); err != nil {
		return nil, fmt.Errorf("read the %s %s: %w", w.Kind, w.ID, err)
	}
	return waiting, nil
}

func (w *locked) take(ctx context.Context, letters []letter) error {
	waiting, err := w.read(ctx)
	if err != nil {
		return err
	}
	if w.instance, err = open(w.definition, w.Instance); err != nil {
		return w.leaveAlone(ctx, waiting, letters, err)
	}
	ctx = w.withLineage(ctx)
	for queue := append(waiting, letters...); len(queue) > 0; {
		next, err := w.takeOne(ctx, queue[0])
		if err != nil {
			return err
		}
		queue = append(next, queue[1:]...)
	}
	return nil
}

// takeOne saves each step by itself, since a caller whose signal is refused may still commit.
func (w *locked) takeOne(ctx context.Context, l letter) (next []letter, err error) {
	if w.isStale(l) {
		return nil, w.save(ctx)
	}
	var mistake error
	work := wiring.Work{Type: wiring.StepWork, Name: w.Kind, ID: l.Name, AggregateID: w.ID}
	err = w.tx.Wiring().Service.Around(ctx, work, w.tx.Wiring(), func(ctx context.Context) error {
		result, err := w.step(ctx, l)
		if err != nil {
			return err
		}
		if next, err = w.start(ctx, result.Effects); err != nil {
			return err
		}
		if err := cmp.Or(w.disown(ctx, l), w.settleParked(ctx, l), w.save(ctx), w.host.tellHooks(ctx, w)); err != nil {
			return err
		}
		for _, entry := range result.Entries {
			mistake = cmp.Or(mistake, entry.Failure)
		}
		return mistake
	})
	if isInReviewNow := mistake != nil && errors.Is(err, mistake); isInReviewNow {
		return next, nil
	}
	return next, err
}

// lock makes the row if need be, so that a start and an early message which arrive together take turns. It returns nil
// for a job whose workflow has been pruned.
func (h *Host) lock(ctx context.Context, tx messaging.Tx, d *machine.Definition, id string, letters []letter) (*locked, error) {
	if err := checkID(id); err != nil {
		return nil, messaging.Permanent(err)
	}
	w := &locked{host: h, definition: d, tx: tx}
	queries := w.queries()
	if mayComeFirst := len(letters) > 0 && letters[0].mayComeFirst(); mayComeFirst {
		row, err := queries.LockOrCreate(ctx, store.LockOrCreateParams{Kind: d.Kind, ID: id})
		w.MessagingWorkflow, w.now = row.MessagingWorkflow, row.Now
		return w, err
	}
	row, err := queries.Lock(ctx, store.LockParams{Kind: d.Kind, ID: id})
	w.MessagingWorkflow, w.now = row.MessagingWorkflow, row.Now
	switch {
	case !errors.Is(err, pgx.ErrNoRows):
		return w, err
	case len(letters) > 0 && letters[0].callerWaits:
		return nil, notFound(d)
	}
	return nil, nil
}

func (l letter) mayComeFirst() bool {
	return l.Source == "" && !l.needsStart || l.Source == machine.FromParent || l.Source == machine.FromParentToStart
}

func open(d *machine.Definition, stored []byte) (instance machine.Instance, err error) {
	if err := json.Unmarshal(stored, &instance); err != nil {
		return instance, fmt.Errorf("it cannot be read: %w", err)
	}
	return d.Open(instance)
}

func (w *locked) step(ctx context.Context, l letter) (result machine.Result, err error) {
	if l.needsStart && w.instance.State == "" {
		return result, notFound(w.definition)
	}
	if l.report != nil {
		*l.report = standingOf(w.definition, w.instance)
	}
	input := machine.Input{ID: w.ID, Message: l.Message, Now: w.now, CallerWaits: l.callerWaits}
	input.CanCall = func(call string) bool { return w.host.callers[call][w.Kind] != nil }
	input.Serves = func(kind string) bool { return w.host.kinds[kind] != nil }
	if int(w.Steps) >= maxSteps+w.instance.ChildrenStarted {
		input.Full = machine.Refusal(fmt.Sprintf("Its history has reached the limit of %d steps, so %s needs an operator.", maxSteps, l.Name))
	}
	if result, err = w.definition.Step(w.instance, input); err != nil {
		return result, w.refusal(err)
	}
	w.instance = result.Instance
	if l.Source == machine.FromTimer {
		delete(w.jobIDs, timerKey(l.Name)) // its job has run, so there is nothing to cancel
	}
	return result, w.record(ctx, result.Entries, l.by)
}

func (w *locked) isStale(l letter) bool {
	switch l.Source {
	case machine.FromTimer:
		return w.jobIDs[timerKey(l.Name)] != l.Job
	case machine.FromAnswer, machine.FromGivingUp:
		return w.jobIDs[callKey(l.Call)] != l.Job
	}
	return false
}

func (w *locked) refusal(err error) error {
	_, refused := errors.AsType[machine.Refusal](err)
	switch {
	case refused:
		return messaging.Permanent(web.Refuse(http.StatusConflict, "%s", err))
	case errors.Is(err, machine.ErrFull):
		return messaging.Permanent(web.Refuse(http.StatusConflict, "This %s takes no more messages, because %s.", w.Kind, err))
	}
	return fmt.Errorf("%s %s: %w", w.Kind, w.ID, err)
}

func (w *locked) record(ctx context.Context, entries []machine.Entry, by string) error {
	for _, entry := range entries {
		w.Steps++
		line := store.AddStepParams{
			Kind: w.Kind, ID: w.ID, Number: w.Steps, MessageID: entry.MessageID, State: entry.State, What: describe(entry, w.State, by),
			Quotes: entry.Quotes || by != "",
		}
		if err := w.queries().AddStep(ctx, line); err != nil {
			return err
		}
		w.State, by = entry.State, ""
		w.tx.AfterCommit(w.host.steps.WithLabelValues(w.Kind, string(entry.Outcome)).Inc)
		if entry.Outcome == machine.Parked { // the reason may quote the workflow's data, so it is not logged
			w.tx.AfterCommit(func() {
				w.host.config.Logger.ErrorContext(ctx, "a workflow could not handle a message, and is in review",
					"workflow_kind", w.Kind, "aggregate_id", w.ID, "message", entry.Message)
			})
		}
	}
	return nil
}

func describe(entry machine.Entry, stateBefore, by string) string {
	var parts []string
	if entry.Outcome != machine.Handled {
		parts = append(parts, string(entry.Outcome))
	}
	if entry.Text != "" {
		parts = append(parts, entry.Text)
	}
	if entry.State != stateBefore {
		parts = append(parts, "went to "+entry.State)
	}
	heading := strings.TrimSpace(entry.Message + " " + by)
	return text.Bounded(strings.TrimSuffix(heading+": "+strings.Join(parts, "; "), ": "), maxLine)
}

func (w *locked) save(ctx context.Context) error {
	instance, err := payload.Encode(w.instance)
	if err != nil {
		return err
	}
	jobIDs, _ := json.Marshal(w.jobIDs)
	w.origin.Trim()
	origin, _ := json.Marshal(w.origin)
	review := w.instance.WhyInReview()
	isEmpty := w.instance.State == "" && review == "" && len(w.instance.Early) == 0
	w.tx.Wiring().OnCommit(func() { w.host.watchers.notify(machine.Ref{Kind: w.Kind, ID: w.ID}) })
	return w.queries().Save(ctx, store.SaveParams{
		Headers: w.Headers,
		Kind:    w.Kind, ID: w.ID, State: w.instance.State, Review: review, Steps: w.Steps, Instance: instance, Jobs: string(jobIDs),
		Origin: origin, AggregateOwner: w.AggregateOwner, Finished: w.definition.Finished(w.instance) || isEmpty,
	})
}

// leaveAlone keeps the messages of a workflow that this program cannot run, in order, for a program that can.
func (w *locked) leaveAlone(ctx context.Context, waiting, letters []letter, cause error) error {
	var messages []machine.Message
	for _, l := range slices.Concat(waiting, letters) {
		messages = append(messages, l.Message)
	}
	switch full := machine.CheckRoom(messages); {
	case len(letters) == 0:
		return jobs.NotBefore(0, cause)
	case letters[0].callerWaits:
		return unreadable(w.definition, cause)
	case full != nil:
		return w.refusal(full)
	case len(waiting) == 0:
		if err := jobs.Add(ctx, w.tx, wakeUp{Kind: w.Kind, ID: w.ID}, jobs.ID(uuid.Must(uuid.NewV7()))); err != nil {
			return err
		}
	}
	encoded, err := payload.Encode(append(waiting, letters...))
	if err != nil {
		return err
	}
	w.host.config.Logger.WarnContext(ctx, "a workflow cannot be run by this program", "workflow_kind", w.Kind, "aggregate_id", w.ID)
	review := text.Bounded(fmt.Sprintf("Its messages wait for a release that can run it: %v.", cause), maxLine)
	return w.queries().KeepWaiting(ctx, store.KeepWaitingParams{Kind: w.Kind, ID: w.ID, Waiting: encoded, Review: review})
}

func checkID(id string) error {
	if machine.CheckID(id) != nil {
		return web.Refuse(http.StatusBadRequest, "A workflow's id must be text of 1 to %d bytes.", machine.MaxID)
	}
	return nil
}

func notFound(d *machine.Definition) error {
	return web.Refuse(http.StatusNotFound, "No %s has started with this id.", d.Kind)
}

func unreadable(d *machine.Definition, cause error) error {
	return web.Refuse(http.StatusServiceUnavailable, "This replica cannot run this %s: %v.", d.Kind, cause)
}
