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
	family int
	world  W
	// inbound and ordered have the messages on their way to a workflow, and outbound the events on their way from one.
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

func (l list) withAll(more []rune) list {
	for _, n := range more {
		l = l.with(n)
	}
	return l
}

func (l list) without(n rune) list { return list(strings.Replace(string(l), string(n), "", 1)) }

// move is one thing that can happen next. tell describes it, in words and as a line of a script.
type move[W comparable] struct {
	to   moment[W]
	tell func() (story, code string)
}

// moves lists everything that can happen at a moment.
func (s *search[D, W]) moves(m moment[W]) []move[W] {
	var ofCalls, timers, actions []move[W]
	for _, r := range s.families[m.family].family {
		timers, actions = append(timers, s.timers(m, r)...), append(actions, s.actions(m, r)...)
	}
	for _, n := range m.calls {
		ofCalls = append(ofCalls, s.callMoves(m, n)...)
	}
	return slices.Concat(s.arrivals(m), s.receipts(m), ofCalls, timers, actions, s.outsiders(m))
}

// deliver returns the move, if any, in which a workflow takes a message.
func (s *search[D, W]) deliver(m moment[W], message rune, tell func() (string, string)) []move[W] {
	d := delivery{family: m.family, message: message}
	for _, n := range m.calls {
		if c := s.callStates[n]; c.answer == 0 && !c.unknown {
			d.untouched += list(n)
		}
	}
	step := s.step(d)
	if step.refused {
		return nil
	}
	for _, n := range step.withdrawn {
		m.calls = m.calls.without(n)
	}
	m.family, m.calls = step.family, m.calls.withAll(step.calls)
	m.inbound, m.outbound = m.inbound.withAll(step.posts), m.outbound.withAll(step.events)
	return []move[W]{{to: m, tell: func() (string, string) {
		story, code := tell()
		who := "Workflow"
		if to := s.families[d.family].resolve(s.things[message].to); to != s.host.root() {
			who = "The " + to.Kind + " " + to.ID
		}
		return story + " " + who + ": " + reaction(step.from, step.entries), code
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
	return strings.TrimSuffix(cmp.Or(strings.Join(parts, "; "), "stayed in "+before), ".") + "."
}

func (s *search[D, W]) arrivals(m moment[W]) (moves []move[W]) {
	arrive := func(rest moment[W], n rune) {
		moves = append(moves, s.deliver(rest, n, func() (string, string) {
			switch t := s.things[n]; {
			case t.From != nil:
				return t.Name + " arrives from " + t.From.String() + ".", fmt.Sprintf("%s.Receive(%q, %q)", s.member(t.to.Ref), t.Name, t.From.ID)
			case t.isSignal:
				return t.Name + " arrives.", s.member(t.to.Ref) + ".Signal(" + s.code(n) + ")"
			default:
				return t.Name + " arrives.", "s.Send(" + s.code(n) + ")"
			}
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
	m.inbound = m.inbound.withAll([]rune(o.inbound))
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
	call := s.things[c.call]
	rest.calls = m.calls.without(n)
	if c.answer != 0 {
		return s.deliver(rest, c.answer, func() (string, string) {
			code := fmt.Sprintf("%s.Answer(%q, %s)", s.member(call.to.Ref), call.Call, s.code(c.answer))
			return fmt.Sprintf("The answer %s arrives.", s.things[c.answer].Name), code
		})
	}
	for _, t := range s.outcomes(situation[W]{party: s.parties(answerer, call.Name)[0], world: m.world, input: c.call, unknown: c.unknown}) {
		made := func(then callState, story string) move[W] {
			next := rest.after(t)
			next.calls = next.calls.with(s.internCall(then))
			return move[W]{next, func() (string, string) {
				return t.tell("The call " + call.Call + story), fmt.Sprintf("%s.Begin(%q)", s.member(call.to.Ref), call.Call)
			}}
		}
		moves = append(moves,
			made(callState{call: c.call, answer: t.answer}, " is made"),
			made(callState{call: c.call, unknown: true}, " is made, but its answer is lost"))
	}
	const cause = "no answer"
	return append(moves, s.deliver(rest, s.intern(thing{Message: machine.GaveUp(call.Call, cause), to: call.to}), func() (string, string) {
		return "The call " + call.Call + " is given up on.", fmt.Sprintf("%s.GiveUp(%q, %q)", s.member(call.to.Ref), call.Call, cause)
	})...)
}

func (s *search[D, W]) timers(m moment[W], of relative) (moves []move[W]) {
	for _, key := range slices.Sorted(maps.Keys(of.Instance.Timers)) {
		timer := thing{Message: machine.Message{Name: key, Source: machine.FromTimer}, to: address{Ref: of.Ref}}
		moves = append(moves, s.deliver(m, s.intern(timer), func() (string, string) {
			return "The timer " + key + " fires.", fmt.Sprintf("%s.Fire(%q)", s.member(of.Ref), key)
		})...)
	}
	return moves
}

func (s *search[D, W]) actions(m moment[W], on relative) (moves []move[W]) {
	d := s.host.kind(on.Kind)
	for _, name := range d.Actions(on.Instance) {
		if d.TypeOf(name) == nil { // it is for a message that has no rule, and judge reports those
			continue
		}
		if s.parties(operator, name) == nil {
			s.everyone = append(s.everyone, new(Operator[W](reflect.Zero(d.TypeOf(name)).Interface(), nil)))
		}
		for _, party := range s.parties(operator, name) {
			n := s.encode(thing{Message: machine.Message{Source: machine.FromOperator}, value: party.action, to: address{Ref: on.Ref}})
			for _, t := range s.outcomes(situation[W]{party: party, world: m.world, input: n}) {
				moves = append(moves, s.deliver(m.after(t), n, func() (string, string) {
					return t.tell("An operator takes the action " + name), s.member(on.Ref) + ".Act(" + s.code(n) + ")"
				})...)
			}
		}
	}
	return moves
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
