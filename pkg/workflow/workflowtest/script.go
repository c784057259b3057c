// Package workflowtest tests a workflow's rules in memory, with no server. A [Script] follows one run that you choose.
// [Explore] tries every order in which things can happen. Both use the step function that production uses.
package workflowtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// began is the time at which every test's clock starts.
func began() time.Time { return time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC) }

// Script is one workflow, its children and a clock. Its methods fail the test if something cannot happen, or is not as expected.
type Script[D any] struct{ *Member }

// Member is one workflow of a script: the first, or one that [Member.Child] returns.
type Member struct {
	*stage
	ref machine.Ref
}

// stage is what the members of a script share.
type stage struct {
	t      testing.TB
	host   host
	family family
	now    time.Time
	// untouched has the calls that no attempt has been made at.
	untouched map[callRef]bool
	posts     []post
	holding   bool
	// sent and called have what no expectation has covered yet.
	sent   []messaging.Event
	called []workflow.Call
}

// NewScript returns a script whose workflow has the given id, and has not started. children are the definitions of all
// that it, or they, may start.
func NewScript[D any](t testing.TB, definition workflow.Definition[D], id string, children ...workflow.AnyDefinition) *Script[D] {
	t.Helper()
	s := &stage{t: t, host: newHost(definition, id, children), now: began(), untouched: map[callRef]bool{}}
	s.must(s.host.check())
	return &Script[D]{&Member{s, s.host.root()}}
}

// Data returns the workflow's data.
func (s *Script[D]) Data() D {
	s.t.Helper()
	return s.Member.Data().(D)
}

// Child returns the workflow of this kind and id, at any depth.
func (s *Member) Child(kind, id string) *Member {
	s.t.Helper()
	if s.host.kind(kind) == nil {
		s.t.Fatalf("NewScript was not given the workflow %s", kind)
	}
	return &Member{s.stage, machine.Ref{Kind: kind, ID: id}}
}

func (s *Member) instance() machine.Instance { return s.family.get(s.ref).Instance }

// HoldMessages has each later message between a parent and a child wait for [Member.Receive]. Otherwise they arrive at once.
func (s *Member) HoldMessages() { s.holding = true }

// Receive delivers the held message of this name, from the workflow that has the id.
func (s *Member) Receive(name, from string) {
	s.t.Helper()
	at := slices.IndexFunc(s.posts, func(p post) bool { return p.to == s.ref && p.message.Name == name && p.message.From.ID == from })
	if at < 0 {
		s.t.Fatalf("no %s from %s is on its way to %s", name, from, s.ref)
	}
	s.deliverPost(at)
}

func (s *stage) deliverPost(at int) {
	s.t.Helper()
	p := s.posts[at]
	s.posts = slices.Delete(s.posts, at, at+1)
	s.deliver(p.to, p.message)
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

func (s *stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) deliver(to machine.Ref, m machine.Message) {
	s.t.Helper()
	tx := transaction{host: s.host, family: s.family, now: s.now, isUntouched: func(c callRef) bool { return s.untouched[c] }}
	s.must(tx.deliver(to, m))
	s.family, s.sent, s.posts = tx.family, append(s.sent, tx.events...), append(s.posts, tx.posts...)
	for _, c := range tx.calls {
		s.called, s.untouched[c.callRef] = append(s.called, c.call), true
	}
	if !s.holding && len(s.posts) > 0 {
		s.deliverPost(0)
	}
}

func (s *stage) encode(message workflow.Message, source machine.Source) machine.Message {
	s.t.Helper()
	m, err := machine.Encode(message, source)
	s.must(err)
	return m
}

// Send delivers a message as production would: by its alias if it has a [workflow.By], and else by its aggregate id.
func (s *Script[D]) Send(message workflow.Message) {
	s.t.Helper()
	all, err := s.host.route(message)
	s.must(err)
	for _, to := range all {
		s.deliver(s.family.resolve(to), s.encode(message, ""))
	}
}

// Signal delivers a message that your code gives to Signal or Start, so its own aggregate id does not matter.
func (s *Member) Signal(message workflow.Message) {
	s.t.Helper()
	s.deliver(s.ref, s.encode(message, ""))
}

// Act takes an action that the review or the definition offers.
func (s *Member) Act(action workflow.Message) {
	s.t.Helper()
	s.deliver(s.ref, s.encode(action, machine.FromOperator))
}

// Advance moves the clock on, and fires each timer of every member at its time.
func (s *Member) Advance(d time.Duration) {
	s.t.Helper()
	const mostTimers = 100_000
	until := s.now.Add(d)
	for range mostTimers {
		owner, timer := s.nextTimer(until)
		if timer == "" {
			s.now = until
			return
		}
		owner.Fire(timer)
	}
	s.t.Fatalf("%d timers have fired, and more are due", mostTimers)
}

func (s *stage) nextTimer(until time.Time) (owner *Member, timer string) {
	earliest := until.Add(1)
	for _, r := range s.family {
		for _, key := range slices.Sorted(maps.Keys(r.Instance.Timers)) {
			if due := r.Instance.Timers[key].Due; due.Before(earliest) {
				owner, timer, earliest = &Member{s, r.Ref}, key, due
			}
		}
	}
	return owner, timer
}

// Fire fires the timer of the named message, and no other. It moves the clock to that timer's time. Here and below, a timer or
// a call that was made through [workflow.Run.Named] is written with its name, as in "payment-due #2".
func (s *Member) Fire(timer string) {
	s.t.Helper()
	set, isSet := s.instance().Timers[timer]
	if !isSet {
		s.t.Fatalf("the timer %s is not set", timer)
	}
	if set.Due.After(s.now) {
		s.now = set.Due
	}
	s.deliver(s.ref, machine.Message{Name: timer, Source: machine.FromTimer})
}

// Begin starts an attempt at the call of the given kind, so that it is too late to withdraw it.
func (s *Member) Begin(call string) {
	s.t.Helper()
	if !s.instance().Calls[call] {
		s.t.Fatalf("no call %s is under way", call)
	}
	delete(s.untouched, callRef{s.ref, call})
}

// Answer ends the call of the given kind with its answer.
func (s *Member) Answer(call string, answer workflow.Message) {
	s.t.Helper()
	s.Begin(call)
	m := s.encode(answer, machine.FromAnswer)
	m.Call = call
	s.deliver(s.ref, m)
}

// GiveUp parks the job of the call of the given kind.
func (s *Member) GiveUp(call, cause string) {
	s.t.Helper()
	s.Begin(call)
	s.deliver(s.ref, machine.GaveUp(call, cause))
}

// Data returns the workflow's data, as a value of the type that its definition has.
func (s *Member) Data() any {
	s.t.Helper()
	data, err := s.host.data(s.family.get(s.ref))
	s.must(err)
	return data
}
