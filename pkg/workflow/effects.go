package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// longestHold is how long a message waits for its workflow's start before it needs a person.
const longestHold = time.Hour

// readOrigin gives a workflow that has not started an origin, an owner and headers that follow from the message in hand.
func (w *locked) readOrigin(ctx context.Context) error {
	if w.State == "" {
		w.origin = lineage.Origin{Seed: w.tx.Wiring().Origin.JobID(nil, "workflow", w.Kind, w.ID)}
		w.AggregateOwner, w.Headers = lineage.From(ctx).OwnerOf(w.ID), lineage.EncodeHeaders(lineage.From(ctx).Headers)
		return nil
	}
	err := json.Unmarshal(w.Origin, &w.origin)
	if storedWithNone := w.origin.Seed == uuid.Nil; storedWithNone {
		w.origin = *lineage.OriginAt(w.UpdatedAt, w.host.service, w.Kind, w.ID)
	}
	return err
}

// withLineage has all that the workflow makes be about it, and carry the headers that it started with.
func (w *locked) withLineage(ctx context.Context) context.Context {
	from := lineage.From(ctx)
	from.AggregateID, from.AggregateOwner = w.ID, w.AggregateOwner
	if kept := lineage.DecodeHeaders(w.Headers); kept != nil {
		all := map[string]string{}
		maps.Copy(all, from.Headers)
		maps.Copy(all, kept)
		from.Headers = all
	}
	return lineage.With(ctx, from)
}

// start writes what a step has asked for, and returns the messages that follow from that at once.
func (w *locked) start(ctx context.Context, effects machine.Effects) (next []letter, err error) {
	err = cmp.Or(w.send(ctx, effects.Events), w.forgetJobs(ctx, effects), w.noteChildren(ctx, effects.Posts), w.addPosts(ctx, effects.Posts))
	for _, call := range effects.Calls {
		err = cmp.Or(err, w.addCall(ctx, call))
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(effects.Timers))) {
		if timer, isSet := w.instance.Timers[key]; isSet {
			err = cmp.Or(err, w.addTimer(ctx, key, timer.Due))
		}
	}
	if w.isHolding() && w.jobIDs[timerKey(machine.NoStart)] == "" {
		retention := cmp.Or(w.definition.Retention, w.host.config.Retention)
		err = cmp.Or(err, w.addTimer(ctx, machine.NoStart, w.now.Add(min(longestHold, retention/2))))
	}
	for _, label := range effects.Labels {
		err = cmp.Or(err, w.queries().AddLink(ctx, w.link(labelRole, label)))
	}
	for _, key := range effects.Withdrawals {
		inTime, failure := w.jobs().Withdraw(ctx, w.tx.Wiring(), w.jobOf(callKey(key)))
		next, err = append(next, letter{Message: machine.Withdrawn(key, inTime)}), cmp.Or(err, failure)
	}
	for _, alias := range effects.Aliases {
		messages, failure := w.claim(ctx, alias)
		for _, m := range messages {
			next = append(next, letter{Message: m})
		}
		err = cmp.Or(err, failure)
	}
	return next, err
}

func (w *locked) jobs() wiring.Jobs { return w.tx.Wiring().Service.Jobs }

func (w *locked) jobOf(key string) uuid.UUID {
	id, _ := uuid.Parse(w.jobIDs[key]) // no job has the id that is left if this fails
	return id
}

// settleParked keeps the parked job of a call from being a second problem beside the workflow's review. The job ends with that.
func (w *locked) settleParked(ctx context.Context, l letter) (err error) {
	isSettled, why := w.instance.WhyInReview() == "", "its workflow has gone on without it"
	if l.Source == machine.FromOperator && l.Name != machine.DeliverAgain {
		why = strings.ReplaceAll(l.Name, "-", " ")
	}
	if l.Source == machine.FromGivingUp {
		w.jobIDs[parkedKey(l.Job)] = l.Job
		err = w.jobs().GiveToReview(ctx, w.tx.Wiring(), w.jobOf(parkedKey(l.Job)), w.instance.Calls[l.Call])
	}
	for key := range w.jobIDs {
		if strings.HasPrefix(key, parkedKey("")) && isSettled {
			err = cmp.Or(err, w.jobs().EndWithReview(ctx, w.tx.Wiring(), w.jobOf(key), why))
			delete(w.jobIDs, key)
		}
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
		call, isCall := strings.CutPrefix(key, callKey(""))
		_, isSet := w.instance.Timers[name]
		if name == machine.NoStart {
			isSet = w.isHolding()
		}
		switch {
		case isTimer && (!isSet || slices.Contains(effects.Timers, name)):
			_, cancelErr := jobs.Cancel[wakeUp](ctx, w.tx, job) // one that is too late to cancel finds that it is stale
			err = cmp.Or(err, cancelErr)
			delete(w.jobIDs, key)
		case isCall && !w.instance.Calls[call]:
			delete(w.jobIDs, key)
		}
	}
	return err
}

func (w *locked) addCall(ctx context.Context, c machine.Calling) error {
	args, err := payload.Encode(c.Call)
	if err != nil {
		return err
	}
	id := w.origin.JobID(args, c.Key)
	w.jobIDs[callKey(c.Key)] = id.String()
	return jobs.Add(ctx, w.tx, c.Call, append(slices.Clip(c.Options), jobs.ID(id))...)
}

// addTimer gives the job a key, by which it can be cancelled.
func (w *locked) addTimer(ctx context.Context, name string, due time.Time) error {
	id := uuid.Must(uuid.NewV7())
	w.jobIDs[timerKey(name)] = id.String()
	return jobs.Add(ctx, w.tx, wakeUp{Kind: w.Kind, ID: w.ID, Timer: name}, jobs.ID(id), jobs.Key(id.String()), jobs.After(due.Sub(w.now)))
}
