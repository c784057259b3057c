package workflowtest

import (
	"cmp"
	"fmt"
	"iter"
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

func (l list) with(n rune) list { return list(slices.Sorted(slices.Values(append([]rune(l), n)))) }

func (l list) without(n rune) list { return list(strings.Replace(string(l), string(n), "", 1)) }

// move is one thing that can happen next. tell describes it, in words and as a line of a script.
type move[W comparable] struct {
	to   moment[W]
	tell func() (story, code string)
}

// moves yields everything that can happen at a moment.
func (s *search[D, W]) moves(m moment[W]) iter.Seq[move[W]] {
	return func(yield func(move[W]) bool) {
		var all []move[W]
		all = append(all, s.arrivals(m)...)
		all = append(all, s.receipts(m)...)
		for _, n := range m.calls {
			all = append(all, s.callMoves(m, n)...)
		}
		all = append(all, s.timers(m)...)
		all = append(all, s.actions(m)...)
		all = append(all, s.outsiders(m)...)
		slices.Values(all)(yield)
	}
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
func (s *search[D, W]) after(m moment[W], t *Turn[W]) moment[W] {
	m.world = *t.World
	for _, r := range t.replies {
		if n := s.intern(r.message, "", ""); r.inOrder {
			m.ordered += list(n)
		} else {
			m.inbound = m.inbound.with(n)
		}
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
		for t := range s.parties(receiver, event.Name)[0].outcomes(m.world, event.value, false) {
			moves = append(moves, move[W]{s.after(rest, t), func() (string, string) { return t.tell(event.Name + " is carried out"), "" }})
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
	for t, answer := range s.parties(answerer, kind)[0].outcomes(m.world, s.things[c.call].value, c.unknown) {
		answered, lost := s.after(rest, t), s.after(rest, t)
		answered.calls = answered.calls.with(s.internCall(callState{call: c.call, answer: s.intern(answer, machine.FromAnswer, kind)}))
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
			operators = []Party[W]{Operator[W](reflect.Zero(s.definition.TypeOf(name)).Interface(), nil)}
		}
		for _, party := range operators {
			n := s.intern(party.action, machine.FromOperator, "")
			for t := range party.outcomes(m.world, nil, false) {
				moves = append(moves, s.deliver(s.after(m, t), n, func() (string, string) {
					return t.tell("An operator takes the action " + name), "s.Act(" + s.code(n) + ")"
				})...)
			}
		}
	}
	return moves
}

func (s *search[D, W]) outsiders(m moment[W]) (moves []move[W]) {
	for _, party := range s.Parties {
		if party.role != outsider {
			continue
		}
		for t := range party.outcomes(m.world, nil, false) {
			moves = append(moves, move[W]{s.after(m, t), func() (string, string) { return t.tell("Meanwhile " + party.name), "" }})
		}
	}
	return moves
}
