package workflowtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// search numbers each different message and instance once, and remembers each step and each turn. Most moments share them.
type search[D any, W comparable] struct {
	Model[D, W]
	host host
	// everyone has the model's parties, and an operator for each action that has none there.
	everyone []*Party[W]
	// always and atRest are the invariants' names, in order.
	always, atRest []string

	nodes []node[W]
	index map[moment[W]]int
	// problem is a mistake in the model.
	problem string

	// These start at 1, so that 0 means none.
	things     []thing
	callStates []callState
	families   []knownFamily[D]

	thingIndex  map[string]rune
	callIndex   map[callState]rune
	familyIndex map[string]int
	steps       map[delivery]transition
	turns       map[situation[W]][]outcome[W]
}

// thing is a message for a workflow, or an event or a call from one.
type thing struct {
	machine.Message
	value any
	// to is where a message goes, and who has made a call.
	to address
	// isSignal says that it is not routed.
	isSignal bool
}

// callState is a call that is under way.
type callState struct {
	call, answer rune
	unknown      bool
}

// knownFamily is a family with what invariants see of it.
type knownFamily[D any] struct {
	family
	data     D
	children []Child
}

// delivery is all that a step depends on. untouched has the calls that can still be withdrawn.
type delivery struct {
	family    int
	message   rune
	untouched list
}

type transition struct {
	refused bool
	family  int
	// from is the state that the recipient was in.
	from                            string
	events, calls, withdrawn, posts []rune
	entries                         []machine.Entry
}

// situation is all that a party's turn depends on.
type situation[W comparable] struct {
	party   *Party[W]
	world   W
	input   rune
	unknown bool
}

// outcome is one way in which a turn can go, with its messages numbered.
type outcome[W comparable] struct {
	*Turn[W]
	inbound, ordered list
	answer           rune
}

func newSearch[D any, W comparable](model Model[D, W]) *search[D, W] {
	return &search[D, W]{
		Model: model, host: newHost(model.Definition, model.ID, model.Children),
		always: slices.Sorted(maps.Keys(model.Always)), atRest: slices.Sorted(maps.Keys(model.AtRest)),
		things: make([]thing, 1), callStates: make([]callState, 1), families: make([]knownFamily[D], 1),
		index: map[moment[W]]int{}, thingIndex: map[string]rune{}, callIndex: map[callState]rune{},
		familyIndex: map[string]int{}, steps: map[delivery]transition{}, turns: map[situation[W]][]outcome[W]{},
	}
}

func (s *search[D, W]) begin() {
	for _, party := range s.Parties {
		s.everyone = append(s.everyone, &party)
	}
	err := checkAddress(s.Start, s.ID)
	if err != nil && !s.StartIsSignal {
		s.fail("At the start, %v.", err)
	}
	start := thing{value: s.Start, to: address{Ref: s.host.root()}, isSignal: err != nil}
	first := moment[W]{world: s.World, ordered: list(s.encode(start))}
	s.nodes, s.index[first] = []node[W]{{moment: first}}, 0
}

func (s *search[D, W]) fail(format string, args ...any) {
	s.problem = cmp.Or(s.problem, fmt.Sprintf(format, args...))
}

func (s *search[D, W]) parties(r role, name string) (found []*Party[W]) {
	for _, party := range s.everyone {
		if party.role == r && party.name == name {
			found = append(found, party)
		}
	}
	return found
}

// encode is intern for a thing that has only its value yet.
func (s *search[D, W]) encode(t thing) rune {
	m, err := machine.Encode(t.value, t.Source)
	if err != nil {
		s.fail("A message cannot be stored: %v.", err)
	}
	t.Name, t.Body = cmp.Or(t.Name, m.Name), m.Body
	return s.intern(t)
}

func (s *search[D, W]) intern(t thing) rune {
	const mostThings = 0xD000 // above which a number is no longer a valid rune
	key := strings.Join([]string{t.Name, string(t.Source), t.Call, string(t.Body), t.to.Kind, t.to.ID, t.to.alias.Value}, "\x00")
	if t.From != nil {
		key += t.From.String()
	}
	n, seen := s.thingIndex[key]
	if !seen {
		n = rune(len(s.things))
		s.thingIndex[key], s.things = n, append(s.things, t)
	}
	if max(len(s.things), len(s.callStates)) > mostThings {
		s.fail("The search stopped at its bound of %d different messages. Bound what grows in this run.", mostThings)
	}
	return n
}

func (s *search[D, W]) internCall(c callState) rune {
	n, seen := s.callIndex[c]
	if !seen {
		n = rune(len(s.callStates))
		s.callIndex[c], s.callStates = n, append(s.callStates, c)
	}
	return n
}

func (s *search[D, W]) internFamily(f family) int {
	key, _ := json.Marshal(f) // it holds only text and JSON
	if n, seen := s.familyIndex[string(key)]; seen {
		return n
	}
	known := knownFamily[D]{family: f}
	for _, r := range f {
		if _, err := s.host.kind(r.Kind).Open(r.Instance); err != nil {
			s.fail("After the next step the workflow could not be loaded again: %v.", err)
		}
		data, _ := s.host.data(r) // Open reports what cannot be read
		if r.Ref == s.host.root() {
			known.data = data.(D)
		} else if r.Instance.State != "" {
			known.children = append(known.children, Child{r.Kind, r.ID, workflow.State(r.Instance.State), data, r.Instance.WhyInReview()})
		}
	}
	s.familyIndex[string(key)], s.families = len(s.families), append(s.families, known)
	return len(s.families) - 1
}

func (s *search[D, W]) callOf(state rune) callRef {
	call := s.things[s.callStates[state].call]
	return callRef{call.to.Ref, call.Call}
}

func (s *search[D, W]) step(d delivery) transition {
	if known, seen := s.steps[d]; seen {
		return known
	}
	untouched := map[callRef]rune{}
	for _, n := range d.untouched {
		untouched[s.callOf(n)] = n
	}
	before, m := s.families[d.family].family, s.things[d.message]
	to := before.get(before.resolve(m.to))
	tx := transaction{host: s.host, family: before, now: began(), isUntouched: func(c callRef) bool { return untouched[c] != 0 }}
	err := tx.deliver(to.Ref, m.Message)
	if err != nil && !s.isRefusedByItsRule(to, m.Name, err) {
		s.fail("After this run, %s cannot be delivered: %v", m.Name, err)
	}
	t := transition{refused: err != nil, family: s.internFamily(tx.family), from: to.Instance.State, entries: tx.entries}
	for _, event := range tx.events {
		if s.parties(receiver, event.EventType()) != nil {
			t.events = append(t.events, s.encode(thing{value: event}))
		}
	}
	for _, c := range tx.calls {
		if s.parties(answerer, c.call.JobKind()) == nil {
			s.fail("The next step makes the call %s, and the model has no Answers for it.", c.call.JobKind())
			continue
		}
		call := thing{Message: machine.Message{Name: c.call.JobKind(), Call: c.key}, value: c.call, to: address{Ref: c.by}}
		t.calls = append(t.calls, s.internCall(callState{call: s.encode(call)}))
	}
	for _, c := range tx.withdrawn {
		t.withdrawn = append(t.withdrawn, untouched[c])
	}
	for _, p := range tx.posts {
		t.posts = append(t.posts, s.intern(thing{Message: p.message, to: address{Ref: p.to}}))
	}
	s.steps[d] = t
	return t
}

func (s *search[D, W]) isRefusedByItsRule(by relative, message string, err error) bool {
	_, refused := errors.AsType[machine.Refusal](err)
	isItsRule := func(r machine.Rule) bool { return r.Name() == message }
	return refused && slices.ContainsFunc(s.host.kind(by.Kind).RulesIn(by.Instance.State), isItsRule)
}

// address numbers a party's message once for each workflow that it goes to.
func (s *search[D, W]) address(r reply) (things []rune) {
	if r.isSignal {
		return []rune{s.encode(thing{value: r.message, to: address{Ref: cmp.Or(r.child, s.host.root())}, isSignal: true})}
	}
	all, err := s.host.route(r.message)
	if err != nil {
		s.fail("In the next step, %v.", err)
	}
	for _, to := range all {
		things = append(things, s.encode(thing{value: r.message, to: to}))
	}
	return things
}

func (s *search[D, W]) outcomes(in situation[W]) []outcome[W] {
	all, seen := s.turns[in]
	if seen {
		return all
	}
	input := s.things[in.input]
	for t, answer := range in.party.turns(in.world, input.to.ID, input.value, in.unknown) {
		o := outcome[W]{Turn: t}
		for _, r := range t.replies {
			if r.inOrder {
				o.ordered += list(s.address(r))
			} else {
				o.inbound += list(s.address(r))
			}
		}
		if in.party.role == answerer {
			o.answer = s.encode(thing{Message: machine.Message{Source: machine.FromAnswer, Call: input.Call}, value: answer, to: input.to})
		}
		all = append(all, o)
	}
	s.turns[in] = all
	return all
}

// code writes a message as Go code in the package of the workflow's data.
func (s *search[D, W]) code(n rune) string {
	ownPackage, _, _ := strings.Cut(s.host.kinds[0].DataType.String(), ".")
	return literal(reflect.ValueOf(s.things[n].value), regexp.QuoteMeta(ownPackage))
}

// member writes the part of a script that stands for a workflow.
func (s *search[D, W]) member(who machine.Ref) string {
	if who == s.host.root() {
		return "s"
	}
	return fmt.Sprintf("s.Child(%q, %q)", who.Kind, who.ID)
}
