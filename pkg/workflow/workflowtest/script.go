// Package workflowtest tests a workflow's rules in memory, with no server. A [Script] follows one run that you choose.
// [Explore] tries every order in which things can happen. Both use the step function that production uses.
package workflowtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/orderflow/internal/payload"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// began is the time at which every test's clock starts.
func began() time.Time { return time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC) }

// Script is one workflow and a clock. Its methods fail the test if something cannot happen, or is not as expected.
type Script[D any] struct {
	t          testing.TB
	definition *machine.Definition
	id         string
	now        time.Time
	instance   machine.Instance
	// sent and called have what no expectation has covered yet.
	sent   []messaging.Event
	called []workflow.Call
}

// NewScript returns a script whose workflow has the given id, and has not started.
func NewScript[D any](t testing.TB, definition workflow.Definition[D], id string) *Script[D] {
	t.Helper()
	s := &Script[D]{t: t, definition: machine.Of(definition), id: id, now: began()}
	s.must(s.definition.Check())
	return s
}

func (s *Script[D]) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Script[D]) deliver(m machine.Message) {
	s.t.Helper()
	result, err := s.definition.Step(s.instance, machine.Input{ID: s.id, Message: m, Now: s.now})
	s.must(err)
	s.instance, s.sent = result.Instance, append(s.sent, result.Effects.Events...)
	for _, call := range result.Effects.Calls {
		s.called = append(s.called, call)
	}
}

func (s *Script[D]) encode(message workflow.Message, source machine.Source) machine.Message {
	s.t.Helper()
	m, err := machine.Encode(message, source)
	s.must(err)
	return m
}

// Send delivers an event or a signal. An event must have the workflow's id as its aggregate id, or it would go to another.
func (s *Script[D]) Send(message workflow.Message) {
	s.t.Helper()
	s.must(checkAddress(message, s.id))
	s.Signal(message)
}

// Signal is Send for a message that your code gives to Signal or Start, so its own aggregate id does not matter.
func (s *Script[D]) Signal(message workflow.Message) {
	s.t.Helper()
	s.deliver(s.encode(message, ""))
}

// checkAddress lets a test leave an event's id out, unless it has put the workflow's id in some other field.
func checkAddress(message workflow.Message, id string) error {
	event, isEvent := message.(messaging.Event)
	if !isEvent || event.AggregateID() == id {
		return nil
	}
	body, _ := json.Marshal(event)
	if leftOut := event.AggregateID() == "" && !bytes.Contains(body, []byte(":"+strconv.Quote(id))); leftOut {
		return nil
	}
	return fmt.Errorf("the event %s has the aggregate id %q, so it would never reach the workflow %q", event.EventType(), event.AggregateID(), id)
}

// Act takes an action that the review offers.
func (s *Script[D]) Act(action workflow.Message) {
	s.t.Helper()
	s.deliver(s.encode(action, machine.FromOperator))
}

// Advance moves the clock on, and fires each timer at its time.
func (s *Script[D]) Advance(d time.Duration) {
	s.t.Helper()
	const mostTimers = 100_000
	until := s.now.Add(d)
	for range mostTimers {
		timers := s.instance.Timers
		names := slices.SortedFunc(maps.Keys(timers), func(a, b string) int { return cmp.Or(timers[a].Due.Compare(timers[b].Due), cmp.Compare(a, b)) })
		if len(names) == 0 || timers[names[0]].Due.After(until) {
			s.now = until
			return
		}
		s.Fire(names[0])
	}
	s.t.Fatalf("%d timers have fired, and more are due", mostTimers)
}

// Fire fires the timer of the named message, and no other. It moves the clock to that timer's time.
func (s *Script[D]) Fire(timer string) {
	s.t.Helper()
	set, isSet := s.instance.Timers[timer]
	if !isSet {
		s.t.Fatalf("the timer %s is not set", timer)
	}
	if set.Due.After(s.now) {
		s.now = set.Due
	}
	s.deliver(machine.Message{Name: timer, Source: machine.FromTimer})
}

// Answer ends the call of the given kind with its answer.
func (s *Script[D]) Answer(call string, answer workflow.Message) {
	s.t.Helper()
	s.mustWaitFor(call)
	m := s.encode(answer, machine.FromAnswer)
	m.Call = call
	s.deliver(m)
}

// GiveUp parks the job of the call of the given kind.
func (s *Script[D]) GiveUp(call, cause string) {
	s.t.Helper()
	s.mustWaitFor(call)
	s.deliver(machine.GaveUp(call, cause))
}

func (s *Script[D]) mustWaitFor(call string) {
	s.t.Helper()
	if !s.instance.Calls[call] {
		s.t.Fatalf("no call %s is under way", call)
	}
}

// Data returns the workflow's data.
func (s *Script[D]) Data() (data D) {
	s.t.Helper()
	if s.instance.Data != nil {
		s.must(payload.Decode(s.instance.Data, &data))
	}
	return data
}

// ExpectState checks the state, and that no message has gone to review for want of a rule.
func (s *Script[D]) ExpectState(want workflow.State) {
	s.t.Helper()
	if len(s.instance.Unhandled) > 0 {
		s.t.Fatalf("it is in review: %s", s.instance.Unhandled[0].Why)
	}
	if s.instance.State != string(want) {
		s.t.Fatalf("the state is %q, want %q", s.instance.State, want)
	}
}

// ExpectReview checks that the workflow is in review for a reason that contains the text. With "", it checks that it is not.
func (s *Script[D]) ExpectReview(text string) {
	s.t.Helper()
	why := s.instance.WhyInReview()
	if !strings.Contains(why, text) || text == "" && why != "" {
		s.t.Fatalf("the review is %q, want %q", why, text)
	}
}

// ExpectSent checks that exactly these events have been sent since the last such check.
func (s *Script[D]) ExpectSent(want ...messaging.Event) {
	s.t.Helper()
	expectExactly(s.t, "sent", s.sent, want)
	s.sent = nil
}

// ExpectCalled checks that exactly these calls have been made since the last such check.
func (s *Script[D]) ExpectCalled(want ...workflow.Call) {
	s.t.Helper()
	expectExactly(s.t, "called", s.called, want)
	s.called = nil
}

func expectExactly[T any](t testing.TB, verb string, got, want []T) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b T) bool { return reflect.DeepEqual(a, b) }) {
		t.Fatalf("it has %s %s, want %s", verb, literal(reflect.ValueOf(got), ""), literal(reflect.ValueOf(want), ""))
	}
}
