// Package machine is the step function of a workflow. It reads no database, clock or network, so production, scripts and
// the explorer all run this same code.
package machine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Definition is a workflow's rules, with the type of its data erased.
type Definition struct {
	Kind     string
	DataType reflect.Type
	Version  int
	// Upgrade turns data of the version from into data of the next.
	Upgrade   func(from int, data []byte) ([]byte, error)
	Retention time.Duration
	// Headline is given the stored data, and may be nil.
	Headline func(state string, data []byte) string
	Starts   []Rule
	States   []State
	// Always has the rules for a message that the present state has no rule for.
	Always []Rule
	Routes []Route
	// Offers names the messages that an operator may send with no review open.
	Offers []string
}

// Holder gives the packages beside workflow the Definition that a public definition holds.
type Holder struct{ definition *Definition }

// Hold returns the Holder of a definition.
func Hold(d *Definition) Holder { return Holder{d} }

func (h Holder) held() *Definition { return h.definition }

// Of returns the Definition of a value that embeds a Holder.
func Of(public Public) *Definition { return public.held() }

// Public is a value that embeds a Holder.
type Public interface{ held() *Definition }

// State is one state with its rules.
type State struct {
	Name  string
	Final bool
	Rules []Rule
}

// Rule is what one message does.
type Rule struct {
	Message reflect.Type
	// DataType is nil, as Apply is, for a message that is ignored.
	DataType reflect.Type
	Apply    func(turn *Turn, message any)
	// Targets are the states that it may go to.
	Targets []string
}

// Name is the name of the rule's message.
func (r Rule) Name() string { return NameOf(reflect.Zero(r.Message).Interface()) }

func (d *Definition) state(name string) (State, bool) {
	at := slices.IndexFunc(d.States, func(s State) bool { return s.Name == name })
	if at < 0 {
		return State{}, false
	}
	return d.States[at], true
}

func ruleFor(rules []Rule, message string) (Rule, bool) {
	at := slices.IndexFunc(rules, func(r Rule) bool { return r.Name() == message })
	if at < 0 {
		return Rule{}, false
	}
	return rules[at], true
}

// RulesIn lists the rules that apply in a state. Before the start, those are the rules that start it.
func (d *Definition) RulesIn(name string) []Rule {
	state, started := d.state(name)
	if !started {
		return d.Starts
	}
	rules := slices.Clone(state.Rules)
	for _, rule := range d.Always {
		if _, overridden := ruleFor(state.Rules, rule.Name()); !overridden {
			rules = append(rules, rule)
		}
	}
	return rules
}

// StartsOn reports whether the message can start a workflow.
func (d *Definition) StartsOn(message string) bool {
	_, starts := ruleFor(d.Starts, message)
	return starts
}

// AllRules lists every rule.
func (d *Definition) AllRules() []Rule {
	rules := slices.Concat(d.Starts, d.Always)
	for _, state := range d.States {
		rules = append(rules, state.Rules...)
	}
	return rules
}

// TypeOf returns the type of the message that has this name, or nil if no rule takes one.
func (d *Definition) TypeOf(message string) reflect.Type {
	rule, _ := ruleFor(d.AllRules(), message)
	return rule.Message
}

// Move is the messages that can lead from one state to another. From is empty for a start.
type Move struct {
	From, To string
	Messages []string
}

// MovesFrom lists the ways out of a state.
func (d *Definition) MovesFrom(from string) (moves []Move) {
	for _, to := range d.States {
		move := Move{From: from, To: to.Name}
		for _, rule := range d.RulesIn(from) {
			if slices.Contains(rule.Targets, to.Name) && to.Name != from {
				move.Messages = append(move.Messages, rule.Name())
			}
		}
		if move.Messages != nil {
			moves = append(moves, move)
		}
	}
	return moves
}

// Diagram draws the states, and the messages that move between them, in Mermaid.
func (d *Definition) Diagram() string {
	var out strings.Builder
	out.WriteString("stateDiagram-v2\n")
	for _, state := range append([]State{{}}, d.States...) {
		for _, move := range d.MovesFrom(state.Name) {
			fmt.Fprintf(&out, "    %s --> %s: %s\n", cmp.Or(move.From, "[*]"), move.To, strings.Join(move.Messages, ", "))
		}
		if state.Final {
			fmt.Fprintf(&out, "    %s --> [*]\n", state.Name)
		}
	}
	return out.String()
}
