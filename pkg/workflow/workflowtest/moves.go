package workflowtest

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"example.com/orderflow/pkg/workflow/internal/machine"
)

// moment is one state of the whole system. Its lists hold numbers as runes, so that moments can be compared and merged.
type moment[W comparable] struct {
	instance int
	world    W
	// inbound and ordered have the messages on their way to the workflow, and outbound the events on their way from it.
	inbound, ordered, outbound list
	calls                      list
}

type list string

// with keeps the list sorted.
func (l list) with(n rune) list {
	for at, other := range l {
		if other > n {
			return l[:at] + list(n) + l[at:]
		}
	}
	return l + list(n)
}

func (l list) without(n rune) list { return list(strings.Replace(string(l), string(n), "", 1)) }

// move is one thing that can happen next. tell describes it, in words and as a line of a script.
type move[W comparable] struct {
	to   moment[W]
	tell func() (story, code string)
}

// moves lists everything that can happen at a moment.
func (s *search[D, W]) moves(m moment[W]) []move[W] {
	var ofCalls []move[W]
	for _, n := range m.calls {
		ofCalls = append(ofCalls, s.callMoves(m, n)...)
	}
	return slices.Concat(s.arrivals(m), s.receipts(m), ofCalls, s.timers(m), s.actions(m), s.outsiders(m))
}

// deliver returns the move, if any, in which the workflow takes a message.
func (s *search[D, W]) deliver(m moment[W], message rune, tell func() (string, string)) []move[W] {
	step := s.step(m.instance, message)
	if step.refused {
		return nil
	}
	before := s.instances[m.instance].State
	m.instance = step.instance
	for _, event := range step.events {
		m.outbound = m.outbound.with(event)
	}
	for _, call := range step.calls {
		m.calls = m.calls.with(call)
	}
	return []move[W]{{to: m, tell: func() (string, string) {
		story, code := tell()
		return story + " " + reaction(before, step.entries), code
	}}}
}

func reaction(before string, entries []machine.Entry) string {
	var parts []string
	for _, entry := range entries {
		if entry.Outcome != machine.Handled {
			parts = append(parts, "left it "+string(entry.Outcome))
		} else if entry.Text != "" {
			parts = append(parts, entry.Text)
		}
	}
	if after := entries[len(entries)-1].State; after != before {
		parts = append(parts, "went to "+after)
	}
	return "Workflow: " + strings.TrimSuffix(cmp.Or(strings.Join(parts, "; "), "stayed in "+before), ".") + "."
}

func (s *search[D, W]) arrivals(m moment[W]) (moves []move[W]) {
	arrive := func(rest moment[W], n rune) {
		moves = append(moves, s.deliver(rest, n, func() (string, string) {
			if checkAddress(s.things[n].value, s.ID) != nil {
				return s.things[n].Name + " arrives.", "s.Signal(" + s.code(n) + ")"
			}
			return s.things[n].Name + " arrives.", "s.Send(" + s.code(n) + ")"
		})...)
	}
	if ordered := []rune(m.ordered); len(ordered) > 0 {
		rest := m
		rest.ordered = list(ordered[1:])
		arrive(rest, ordered[0])
	}
	for _, n := range m.inbound {
		rest := m
		rest.inbound = m.inbound.without(n)
		arrive(rest, n)
	}
	return moves
}

// after returns the moment that a party's turn leads to.
func (m moment[W]) after(o outcome[W]) moment[W] {
	m.world = *o.World
	m.ordered += o.ordered
	for _, n := range o.inbound {
		m.inbound = m.inbound.with(n)
	}
	return m
}

func (t *Turn[W]) tell(what string) string {
	if len(t.chosen) > 0 {
		what += ", and " + strings.Join(t.chosen, ", and ")
	}
	for _, r := range t.replies {
		what += "; " + machine.NameOf(r.message) + " is on its way"
	}
	return what + "."
}

func (s *search[D, W]) receipts(m moment[W]) (moves []move[W]) {
	for _, n := range m.outbound {
		rest, event := m, s.things[n]
		rest.outbound = m.outbound.without(n)
		for _, t := range s.outcomes(situation[W]{party: s.parties(receiver, event.Name)[0], world: m.world, input: n}) {
			moves = append(moves, move[W]{rest.after(t), func() (string, string) { return t.tell(event.Name + " is carried out"), "" }})
		}
	}
	return moves
}

func (s *search[D, W]) callMoves(m moment[W], n rune) (moves []move[W]) {
	c, rest := s.callStates[n], m
	kind := s.things[c.call].Name
	rest.calls = m.calls.without(n)
	if c.answer != 0 {
		return s.deliver(rest, c.answer, func() (string, string) {
			return fmt.Sprintf("The answer %s arrives.", s.things[c.answer].Name), fmt.Sprintf("s.Answer(%q, %s)", kind, s.code(c.answer))
		})
	}
	for _, t := range s.outcomes(situation[W]{party: s.parties(answerer, kind)[0], world: m.world, input: c.call, unknown: c.unknown}) {
		answered, lost := rest.after(t), rest.after(t)
		answered.calls = answered.calls.with(s.internCall(callState{call: c.call, answer: t.answer}))
		lost.calls = lost.calls.with(s.internCall(callState{call: c.call, unknown: true}))
		moves = append(moves,
			move[W]{answered, func() (string, string) { return t.tell("The call " + kind + " is made"), "" }},
			move[W]{lost, func() (string, string) { return t.tell("The call " + kind + " is made, but its answer is lost"), "" }})
	}
	const cause = "no answer"
	return append(moves, s.deliver(rest, s.internMessage(machine.GaveUp(kind, cause), nil), func() (string, string) {
		return "The call " + kind + " is given up on.", fmt.Sprintf("s.GiveUp(%q, %q)", kind, cause)
	})...)
}

func (s *search[D, W]) timers(m moment[W]) (moves []move[W]) {
	for _, name := range slices.Sorted(maps.Keys(s.instances[m.instance].Timers)) {
		moves = append(moves, s.deliver(m, s.internMessage(machine.Message{Name: name, Source: machine.FromTimer}, nil), func() (string, string) {
			return "The timer " + name + " fires.", fmt.Sprintf("s.Fire(%q)", name)
		})...)
	}
	return moves
}

func (s *search[D, W]) actions(m moment[W]) (moves []move[W]) {
	review := s.instances[m.instance].Review
	if review == nil {
		return nil
	}
	for _, name := range review.Actions {
		operators := s.parties(operator, name)
		if operators == nil {
			s.addOperator(name)
			operators = s.parties(operator, name)
		}
		for _, party := range operators {
			n := s.intern(party.action, machine.FromOperator, "")
			for _, t := range s.outcomes(situation[W]{party: party, world: m.world}) {
				moves = append(moves, s.deliver(m.after(t), n, func() (string, string) {
					return t.tell("An operator takes the action " + name), "s.Act(" + s.code(n) + ")"
				})...)
			}
		}
	}
	return moves
}

// addOperator adds one who takes the action with its zero value.
func (s *search[D, W]) addOperator(action string) {
	s.everyone = append(s.everyone, new(Operator[W](reflect.Zero(s.definition.TypeOf(action)).Interface(), nil)))
}

func (s *search[D, W]) outsiders(m moment[W]) (moves []move[W]) {
	for _, party := range s.everyone {
		if party.role != outsider {
			continue
		}
		for _, t := range s.outcomes(situation[W]{party: party, world: m.world}) {
			moves = append(moves, move[W]{m.after(t), func() (string, string) { return t.tell("Meanwhile " + party.name), "" }})
		}
	}
	return moves
}
