package machine

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

// Call is a job whose answer comes back to the workflow that has its aggregate id.
type Call interface {
	jobs.Job
	AggregateID() string
}

// Effects are what a step asks to have started.
type Effects struct {
	Events []messaging.Event
	Calls  []Call
	// Timers names those that were set. The instance has those of them that were not stopped again.
	Timers []string
}

func (e *Effects) add(more Effects) {
	e.Events, e.Calls, e.Timers = append(e.Events, more.Events...), append(e.Calls, more.Calls...), append(e.Timers, more.Timers...)
}

// Turn is one run of a rule. Its methods are those of workflow.Run, which documents them.
type Turn struct {
	ID, MessageID string
	Now           time.Time
	// Data points to the workflow's data.
	Data any

	definition *Definition
	rule       Rule
	instance   Instance
	effects    Effects
	said       []string
	quotes     bool
	canCall    func(kind string) bool
	// asked is the review that this turn has asked for, if any.
	asked *Review
	err   error
}

func (t *Turn) run(m Message) (err error) {
	defer guard.Recover(&err)
	message, err := Decode(m.Body, t.rule.Message)
	if err != nil {
		return fmt.Errorf("the message cannot be read: %w", err)
	}
	t.Data = reflect.New(t.definition.DataType).Interface()
	if t.instance.Data != nil {
		into := t.Data
		if err := payload.Decode(t.instance.Data, &into); err != nil {
			return err
		}
	}

	t.rule.Apply(t, message)

	t.instance.Version = t.definition.Version
	dataBefore := t.instance.Data
	t.instance.Data, err = payload.Encode(t.Data)
	if t.asked != nil {
		if whole := t.asked.Why; len(whole) <= maxText { // a quote that is cut short could not be found
			t.asked.Quotes = scrub.QuotesIn(whole, m.Body, dataBefore, t.instance.Data)
		}
		t.asked.Why = text.Bounded(t.asked.Why, maxText)
	}
	switch {
	case t.err != nil || err != nil:
		return cmp.Or(t.err, err)
	case len(t.instance.Data) > MaxData:
		return fmt.Errorf("it left %d bytes of data; the limit is %d", len(t.instance.Data), MaxData)
	case t.instance.State == "":
		return errors.New("a rule that starts a workflow must call GoTo")
	}
	return nil
}

func (t *Turn) fail(format string, args ...any) { t.err = cmp.Or(t.err, fmt.Errorf(format, args...)) }

// needRule fails the turn if the message, once it came, could never be taken.
func (t *Turn) needRule(what, message string) {
	if t.definition.TypeOf(message) == nil {
		t.fail("no state has a rule for the %s %s", what, message)
	}
}

func (t *Turn) say(what string) { t.said = append(t.said, what) }

// Note adds the rule's own words to the step's line of history.
func (t *Turn) Note(what string) {
	t.quotes = true
	t.say(what)
}

// Current is the present state.
func (t *Turn) Current() string { return t.instance.State }

// GoTo changes the state.
func (t *Turn) GoTo(state string) {
	if !slices.Contains(t.rule.Targets, state) {
		t.fail("it goes to %s, which it does not list", state)
	}
	t.instance.State = state
}

// Send asks for an event.
func (t *Turn) Send(event messaging.Event) {
	if _, err := payload.Encode(event); err != nil {
		t.fail("the event %s cannot be sent: %w", event.EventType(), err)
	} else if event.AggregateID() == "" {
		t.fail("the event %s has no aggregate id", event.EventType())
	}
	t.effects.Events = append(t.effects.Events, event)
	t.say("sent " + event.EventType())
}

// Call asks for a job.
func (t *Turn) Call(call Call) {
	_, err := payload.Encode(call)
	switch kind := call.JobKind(); {
	case err != nil:
		t.fail("the call %s cannot be stored: %w", kind, err)
	case t.canCall != nil && !t.canCall(kind):
		t.fail("Serve was given no Caller for the call %s", kind)
	case call.AggregateID() != t.ID:
		t.fail("the AggregateID of the call %s must be the workflow's id", kind)
	case t.instance.Calls[kind]:
		t.fail("the call %s is already under way", kind)
	}
	t.instance.Calls[call.JobKind()] = true
	t.effects.Calls = append(t.effects.Calls, call)
	t.say("called " + call.JobKind())
}

// SetTimer asks for a message later.
func (t *Turn) SetTimer(message any, after time.Duration) {
	m, err := Encode(message, FromTimer)
	t.err = cmp.Or(t.err, err)
	t.needRule("timer", m.Name)
	timer := Timer{Due: t.Now.Add(max(after, 0)), Body: m.Body}
	said := fmt.Sprintf("set the timer %s to %s", m.Name, after)
	if earlier, isSet := t.instance.Timers[m.Name]; isSet {
		if differs := !reflect.DeepEqual(earlier, timer); differs && slices.Contains(t.effects.Timers, m.Name) {
			t.fail("it sets the timer %s twice, and a workflow has one timer of each type", m.Name)
		}
		said += ", in place of the one before"
	}
	t.instance.Timers[m.Name] = timer
	t.effects.Timers = append(t.effects.Timers, m.Name)
	t.say(said)
}

// StopTimer takes that back.
func (t *Turn) StopTimer(message any) {
	name := NameOf(message)
	if _, isSet := t.instance.Timers[name]; isSet {
		delete(t.instance.Timers, name)
		t.say("stopped the timer " + name)
	}
}

// NeedsReview asks for a person.
func (t *Turn) NeedsReview(why string, actions []any) {
	if strings.TrimSpace(why) == "" || len(actions) == 0 {
		t.fail("a review needs a reason and at least one action")
	}
	if t.asked != nil && t.instance.Review != nil && t.asked.Why != why {
		t.fail("it asks for two reviews, and a workflow has one at a time")
	}
	review := &Review{Why: why}
	for _, action := range actions {
		t.needRule("action", NameOf(action))
		review.Actions = append(review.Actions, NameOf(action))
	}
	t.instance.Review, t.asked = review, review
	t.Note("needs review: " + text.Bounded(why, maxText))
}

// EndReview takes that back.
func (t *Turn) EndReview() {
	if t.instance.Review != nil {
		t.instance.Review = nil
		t.say("ended the review")
	}
}

// Refuse has the turn come to nothing.
func (t *Turn) Refuse(why string) { t.err = cmp.Or[error](t.err, Refusal(why)) }
