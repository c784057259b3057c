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

	"example.com/orderflow/internal/payload"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// search numbers each different message and instance once, and remembers each step and each turn. Most moments share them.
type search[D any, W comparable] struct {
	Model[D, W]
	definition *machine.Definition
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
	instances  []instance[D]

	thingIndex    map[string]rune
	callIndex     map[callState]rune
	instanceIndex map[string]int
	steps         map[[2]int]transition
	turns         map[situation[W]][]outcome[W]
}

// thing is a message for the workflow, or an event or a call from it.
type thing struct {
	machine.Message
	value any
}

// callState is a call that is under way.
type callState struct {
	call, answer rune
	unknown      bool
}

type instance[D any] struct {
	machine.Instance
	data D
}

type transition struct {
	refused       bool
	instance      int
	events, calls []rune
	entries       []machine.Entry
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
		Model: model, definition: machine.Of(model.Definition),
		always: slices.Sorted(maps.Keys(model.Always)), atRest: slices.Sorted(maps.Keys(model.AtRest)),
		things: make([]thing, 1), callStates: make([]callState, 1), instances: make([]instance[D], 1),
		index: map[moment[W]]int{}, thingIndex: map[string]rune{}, callIndex: map[callState]rune{},
		instanceIndex: map[string]int{}, steps: map[[2]int]transition{}, turns: map[situation[W]][]outcome[W]{},
	}
}

func (s *search[D, W]) begin() {
	for _, party := range s.Parties {
		s.everyone = append(s.everyone, &party)
	}
	if err := checkAddress(s.Start, s.ID); err != nil && !s.StartIsSignal {
		s.fail("At the start, %v.", err)
	}
	first := moment[W]{world: s.World, ordered: list(s.intern(s.Start, "", ""))}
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

func (s *search[D, W]) intern(value any, source machine.Source, call string) rune {
	m, err := machine.Encode(value, source)
	if err != nil {
		s.fail("A message cannot be stored: %v.", err)
	}
	m.Call = call
	return s.internMessage(m, value)
}

func (s *search[D, W]) internMessage(m machine.Message, value any) rune {
	const mostThings = 0xD000 // above which a number is no longer a valid rune
	key := m.Name + "\x00" + string(m.Source) + "\x00" + m.Call + "\x00" + string(m.Body)
	n, seen := s.thingIndex[key]
	if !seen {
		n = rune(len(s.things))
		s.thingIndex[key], s.things = n, append(s.things, thing{m, value})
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

func (s *search[D, W]) internInstance(i machine.Instance) int {
	key, _ := json.Marshal(i) // it holds only text and JSON
	n, seen := s.instanceIndex[string(key)]
	if !seen {
		known := instance[D]{Instance: i}
		if i.Data != nil {
			_ = payload.Decode(i.Data, &known.data) // Open reports what cannot be read
		}
		if _, err := s.definition.Open(i); err != nil {
			s.fail("After the next step the workflow could not be loaded again: %v.", err)
		}
		n = len(s.instances)
		s.instanceIndex[string(key)], s.instances = n, append(s.instances, known)
	}
	return n
}

func (s *search[D, W]) step(from int, message rune) transition {
	key := [2]int{from, int(message)}
	if known, seen := s.steps[key]; seen {
		return known
	}
	result, err := s.definition.Step(s.instances[from].Instance, machine.Input{ID: s.ID, Message: s.things[message].Message, Now: began()})
	if err != nil && !s.isRefusedByItsRule(from, message, err) {
		s.fail("After this run, %s cannot be delivered: %v", s.things[message].Name, err)
	}
	t := transition{refused: err != nil, instance: s.internInstance(result.Instance), entries: result.Entries}
	for _, event := range result.Effects.Events {
		if s.parties(receiver, event.EventType()) != nil {
			t.events = append(t.events, s.intern(event, "", ""))
		}
	}
	for _, call := range result.Effects.Calls {
		if s.parties(answerer, call.JobKind()) == nil {
			s.fail("The next step makes the call %s, and the model has no Answers for it.", call.JobKind())
			continue
		}
		m, err := machine.Encode(call, "")
		if err != nil {
			s.fail("A call cannot be stored: %v.", err)
		}
		m.Name = call.JobKind()
		t.calls = append(t.calls, s.internCall(callState{call: s.internMessage(m, call)}))
	}
	s.steps[key] = t
	return t
}

func (s *search[D, W]) isRefusedByItsRule(from int, message rune, err error) bool {
	_, refused := errors.AsType[machine.Refusal](err)
	isItsRule := func(r machine.Rule) bool { return r.Name() == s.things[message].Name }
	return refused && slices.ContainsFunc(s.definition.RulesIn(s.instances[from].State), isItsRule)
}

func (s *search[D, W]) outcomes(in situation[W]) []outcome[W] {
	all, seen := s.turns[in]
	if seen {
		return all
	}
	for t, answer := range in.party.turns(in.world, s.things[in.input].value, in.unknown) {
		o := outcome[W]{Turn: t}
		for _, r := range t.replies {
			if err := checkAddress(r.message, s.ID); err != nil && !r.isSignal {
				s.fail("In the next step, %v.", err)
			}
			if n := s.intern(r.message, "", ""); r.inOrder {
				o.ordered += list(n)
			} else {
				o.inbound = o.inbound.with(n)
			}
		}
		if in.party.role == answerer {
			o.answer = s.intern(answer, machine.FromAnswer, in.party.name)
		}
		all = append(all, o)
	}
	s.turns[in] = all
	return all
}

// code writes a message as Go code in the package of the workflow's data.
func (s *search[D, W]) code(n rune) string {
	ownPackage, _, _ := strings.Cut(s.definition.DataType.String(), ".")
	return literal(reflect.ValueOf(s.things[n].value), regexp.QuoteMeta(ownPackage))
}
