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

const (
	// maxWaits is how many timers and calls a workflow can wait for at once. Each step reads and writes them all.
	maxWaits = 1000
	maxName  = 100
)

// Call is a job whose answer comes back to the workflow that has its aggregate id.
type Call interface {
	jobs.Job
	AggregateID() string
}

// Calling is a call as a rule has asked for it.
type Calling struct {
	Call    Call
	Key     string
	Options []jobs.Option
}

// Effects are what a step asks to have started.
type Effects struct {
	Events []messaging.Event
	Calls  []Calling
	// Timers has the keys of those that were set. The instance has those of them that were not stopped again.
	Timers []string
	// Withdrawals has the keys of calls. Each is answered at once, with a Withdrawn.
	Withdrawals []string
	Posts       []Post
	// Each of the Aliases is followed at once by the messages that have waited for it, or by an AliasShared.
	Aliases, Labels []Link
}

func (e *Effects) add(more Effects) {
	e.Events, e.Calls, e.Timers = append(e.Events, more.Events...), append(e.Calls, more.Calls...), append(e.Timers, more.Timers...)
	e.Withdrawals, e.Posts = append(e.Withdrawals, more.Withdrawals...), append(e.Posts, more.Posts...)
	e.Aliases, e.Labels = append(e.Aliases, more.Aliases...), append(e.Labels, more.Labels...)
}

// Turn is one run of a rule. Its methods are those of workflow.Run, which documents them.
type Turn struct {
	ID, MessageID, Name string
	Now                 time.Time
	// Data points to the workflow's data.
	Data any

	definition   *Definition
	rule         Rule
	instance     Instance
	effects      Effects
	said         []string
	quotes       bool
	surroundings Surroundings
	started      map[Ref]bool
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
	case len(t.instance.Timers)+len(t.instance.Calls) > maxWaits:
		return fmt.Errorf("it would wait for more than %d timers and calls", maxWaits)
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

func (t *Turn) key(of, name string) string {
	if len(name) > maxName || !text.Storable(name) {
		t.fail("the name of a timer or a call must be text of at most %d bytes", maxName)
	}
	t.quotes = t.quotes || name != ""
	return Key(of, name)
}

// Call asks for a job.
func (t *Turn) Call(name string, call Call, options []jobs.Option) {
	_, err := payload.Encode(call)
	key := t.key(call.JobKind(), name)
	switch kind := call.JobKind(); {
	case err != nil:
		t.fail("the call %s cannot be stored: %w", kind, err)
	case t.surroundings.CanCall != nil && !t.surroundings.CanCall(kind):
		t.fail("Serve was given no Caller for the call %s", kind)
	case call.AggregateID() != t.ID:
		t.fail("the AggregateID of the call %s must be the workflow's id", kind)
	case t.instance.Calls[key]:
		t.fail("the call %s is already under way", key)
	case !jobs.OnlySchedules(options...):
		t.fail("the call %s has one of the options Key, ID, Replace and Report, which are the workflow's own", key)
	}
	t.instance.Calls[key] = true
	t.effects.Calls = append(t.effects.Calls, Calling{call, key, options})
	t.say("called " + key)
}

// Withdraw asks for a call to be cancelled.
func (t *Turn) Withdraw(name string, call Call) {
	key := t.key(call.JobKind(), name)
	t.needRule("outcome of a withdrawal,", WithdrawnName(call.JobKind()))
	if t.instance.Calls[key] && !slices.Contains(t.effects.Withdrawals, key) {
		t.effects.Withdrawals = append(t.effects.Withdrawals, key)
		t.say("asked to withdraw " + key)
	}
}

// SetTimer asks for a message later.
func (t *Turn) SetTimer(name string, message any, after time.Duration) {
	m, err := Encode(message, FromTimer)
	t.err = cmp.Or(t.err, err)
	t.needRule("timer", m.Name)
	key, timer := t.key(m.Name, name), Timer{Due: t.Now.Add(max(after, 0)), Body: m.Body}
	said := fmt.Sprintf("set the timer %s to %s", key, text.Duration(after))
	if earlier, isSet := t.instance.Timers[key]; isSet {
		if differs := !reflect.DeepEqual(earlier, timer); differs && slices.Contains(t.effects.Timers, key) {
			t.fail("it sets the timer %s twice; give each a name", key)
		}
		said += ", in place of the one before"
	}
	t.instance.Timers[key] = timer
	t.effects.Timers = append(t.effects.Timers, key)
	t.say(said)
}

// StopTimer takes that back.
func (t *Turn) StopTimer(name string, message any) {
	key := t.key(NameOf(message), name)
	if _, isSet := t.instance.Timers[key]; isSet {
		delete(t.instance.Timers, key)
		t.say("stopped the timer " + key)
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
