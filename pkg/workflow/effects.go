package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// longestHold is how long a message waits for its workflow's start before it needs a person.
const longestHold = time.Hour

// readOrigin gives a workflow that has not started an origin and an owner that follow from the message in hand.
func (w *locked) readOrigin(ctx context.Context) error {
	if w.State == "" {
		w.origin = lineage.Origin{Seed: w.tx.Wiring().Origin.JobID(nil, "workflow", w.Kind, w.ID)}
		w.AggregateOwner = lineage.From(ctx).OwnerOf(w.ID)
		return nil
	}
	err := json.Unmarshal(w.Origin, &w.origin)
	if storedWithNone := w.origin.Seed == uuid.Nil; storedWithNone {
		w.origin = *lineage.OriginAt(w.UpdatedAt, w.host.service, w.Kind, w.ID)
	}
	return err
}

// start writes a step's events, calls and timers.
func (w *locked) start(ctx context.Context, effects machine.Effects) (err error) {
	from := lineage.From(ctx)
	from.AggregateID, from.AggregateOwner = w.ID, w.AggregateOwner
	ctx = lineage.With(ctx, from)

	err = cmp.Or(w.send(ctx, effects.Events), w.forgetJobs(ctx, effects))
	for _, call := range effects.Calls {
		err = cmp.Or(err, w.addCall(ctx, call))
	}
	for name, timer := range w.instance.Timers {
		if slices.Contains(effects.Timers, name) {
			err = cmp.Or(err, w.addTimer(ctx, name, timer.Due))
		}
	}
	if w.isHolding() && w.jobIDs[timerKey(machine.NoStart)] == "" {
		retention := cmp.Or(w.definition.Retention, w.host.config.Retention)
		err = cmp.Or(err, w.addTimer(ctx, machine.NoStart, w.now.Add(min(longestHold, retention/2))))
	}
	return err
}

func (w *locked) isHolding() bool { return len(w.instance.Early) > 0 && !w.instance.Overdue }

// send makes the workflow the events' origin. After a restore, another message may be what has it send them again.
func (w *locked) send(ctx context.Context, events []messaging.Event) (err error) {
	tx := w.tx.Wiring()
	defer func(callers *lineage.Origin) { tx.Origin = callers }(tx.Origin)
	tx.Origin = &w.origin
	for _, event := range events {
		err = cmp.Or(err, messaging.Enqueue(ctx, w.tx, event))
	}
	return err
}

// forgetJobs lets go of the calls that have ended, and cancels the timers that have been stopped or set again.
func (w *locked) forgetJobs(ctx context.Context, effects machine.Effects) (err error) {
	for key, job := range w.jobIDs {
		name, isTimer := strings.CutPrefix(key, timerKey(""))
		_, isSet := w.instance.Timers[name]
		if name == machine.NoStart {
			isSet = w.isHolding()
		}
		switch {
		case isTimer && (!isSet || slices.Contains(effects.Timers, name)):
			_, cancelErr := jobs.Cancel[wakeUp](ctx, w.tx, job) // one that is too late to cancel finds that it is stale
			err = cmp.Or(err, cancelErr)
			delete(w.jobIDs, key)
		case !isTimer && !w.instance.Calls[strings.TrimPrefix(key, callKey(""))]:
			delete(w.jobIDs, key)
		}
	}
	return err
}

func (w *locked) addCall(ctx context.Context, call machine.Call) error {
	args, err := payload.Encode(call)
	if err != nil {
		return err
	}
	id := w.origin.JobID(args, call.JobKind())
	w.jobIDs[callKey(call.JobKind())] = id.String()
	return jobs.Add(ctx, w.tx, call, jobs.ID(id))
}

// addTimer gives the job a key, by which it can be cancelled.
func (w *locked) addTimer(ctx context.Context, name string, due time.Time) error {
	id := uuid.Must(uuid.NewV7())
	w.jobIDs[timerKey(name)] = id.String()
	return jobs.Add(ctx, w.tx, wakeUp{Kind: w.Kind, ID: w.ID, Timer: name}, jobs.ID(id), jobs.Key(id.String()), jobs.After(due.Sub(w.now)))
}
