package workflowtest

import (
	"iter"

	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// Model describes everything around one workflow whose data is a D. W is what the other parties hold, such as whether the
// customer has been charged. Keep it small: two runs merge only where their worlds are equal.
type Model[D any, W comparable] struct {
	Definition workflow.Definition[D]
	// Children are the definitions of all that it, or they, may start. The explorer runs them as it does the parent.
	Children []workflow.AnyDefinition
	// ID is the workflow's, and Start is the message that starts it.
	ID    string
	Start workflow.Message
	// StartIsSignal says that your code gives Start to Workflows.Start, so its own aggregate id does not matter.
	StartIsSignal bool
	// World is what the others hold at first.
	World W
	// Parties say what the others do. Make them with [Receives], [Answers], [Operator] and [Outsider].
	Parties []Party[W]
	// Always has the invariants that must hold after every step, by name. AtRest has those that must hold whenever no
	// message, call or timer is pending.
	Always, AtRest map[string]func(View[D, W]) bool
	// ExpectsReview says whether a review that a rule asks for is expected here. Without it, none is. A message that has no
	// rule is never expected.
	ExpectsReview func(View[D, W]) bool
	// MaxStates bounds the search. The default is a million. Reaching it fails the test.
	MaxStates int
}

// View is one moment of a run.
type View[D any, W comparable] struct {
	State workflow.State
	Data  D
	// Review is empty unless the workflow waits for a person.
	Review string
	World  W
	// Children has its descendants that have started, by kind and then by id.
	Children []Child
}

// Child is one of those.
type Child struct {
	Kind, ID string
	State    workflow.State
	// Data is a value of the type that its definition has.
	Data   any
	Review string
}

// Party is one thing that someone other than the workflow can do.
type Party[W comparable] struct {
	role role
	// name is an outsider's, or else that of the event, call or action.
	name string
	// action is what an operator sends.
	action workflow.Message
	act    func(t *Turn[W], input any) (answer workflow.Message)
}

type role int

const (
	receiver role = iota
	answerer
	operator
	outsider
)

// Receives says what another service does with an event or a command that the workflow sends. It runs once for each, at any
// later moment. An event that has no Receives is dropped.
func Receives[W comparable, E messaging.Event](receive func(*Turn[W], E)) Party[W] {
	var event E
	return Party[W]{role: receiver, name: event.EventType(), act: func(t *Turn[W], input any) workflow.Message {
		receive(t, input.(E))
		return nil
	}}
}

// Answers says what a call does, and returns its answer. The explorer also loses that answer and runs the function again, as
// after a timeout, and parks the call's job before or after it has had its effect.
func Answers[W comparable, C workflow.Call](answer func(*Turn[W], C) workflow.Message) Party[W] {
	var call C
	return Party[W]{role: answerer, name: call.JobKind(), act: func(t *Turn[W], input any) workflow.Message { return answer(t, input.(C)) }}
}

// Operator says what a person does before they take an action, such as refunding by hand. before may be nil. The explorer
// takes the action at every moment at which a review or the definition offers it. An action that has no Operator is taken with its zero value.
func Operator[W comparable](action workflow.Message, before func(*Turn[W])) Party[W] {
	return Party[W]{role: operator, name: machine.NameOf(action), action: action, act: func(t *Turn[W], _ any) workflow.Message {
		if before != nil {
			before(t)
		}
		return nil
	}}
}

// Outsider is something that may happen at any moment, or never, such as "the customer cancels".
func Outsider[W comparable](what string, happen func(*Turn[W])) Party[W] {
	return Party[W]{role: outsider, name: what, act: func(t *Turn[W], _ any) workflow.Message {
		happen(t)
		return nil
	}}
}

// Turn is one run of a party's function, which must depend on nothing else.
type Turn[W comparable] struct {
	World *W
	// ID is that of the workflow which has made the call, or which the operator acts on.
	ID string
	// Unknown is true in a call whose earlier attempt may have had its effect.
	Unknown bool

	// choices are the answers of Maybe, of which asked have been given.
	choices    []bool
	asked      int
	chosen     []string
	impossible bool
	replies    []reply
}

type reply struct {
	message           workflow.Message
	inOrder, isSignal bool
	// child is set for a signal to one.
	child machine.Ref
}

// Maybe has the explorer try both answers. what describes the answer true, as in "the card is declined".
func (t *Turn[W]) Maybe(what string) bool {
	if t.asked == len(t.choices) {
		t.choices = append(t.choices, false)
	}
	answer := t.choices[t.asked]
	t.asked++
	if answer {
		t.chosen = append(t.chosen, what)
	}
	return answer
}

// OnlyIf drops this turn unless the condition holds, as for a customer who can cancel only once. It returns the condition.
func (t *Turn[W]) OnlyIf(condition bool) bool {
	t.impossible = t.impossible || !condition
	return condition
}

// Send sends a message, which arrives at any later moment. It is routed as [Script.Send] says.
func (t *Turn[W]) Send(message workflow.Message) {
	t.replies = append(t.replies, reply{message: message})
}

// Signal is Send for a message that your code gives to Signal, so its own aggregate id does not matter.
func (t *Turn[W]) Signal(message workflow.Message) {
	t.replies = append(t.replies, reply{message: message, isSignal: true})
}

// SignalChild is Signal for a child.
func (t *Turn[W]) SignalChild(child workflow.AnyDefinition, id string, message workflow.Message) {
	t.replies = append(t.replies, reply{message: message, isSignal: true, child: machine.Ref{Kind: machine.Of(child).Kind, ID: id}})
}

// SendInOrder is Send for a queue with strict order. The message arrives after the start, and after others sent this way.
func (t *Turn[W]) SendInOrder(message workflow.Message) {
	t.replies = append(t.replies, reply{message: message, inOrder: true})
}

// turns runs the party's function once for each combination of answers to Maybe.
func (p Party[W]) turns(world W, id string, input any, unknown bool) iter.Seq2[*Turn[W], workflow.Message] {
	return func(yield func(*Turn[W], workflow.Message) bool) {
		for choices := []bool{}; ; {
			own := world
			t := &Turn[W]{World: &own, ID: id, Unknown: unknown, choices: choices}
			if answer := p.act(t, input); !t.impossible && !yield(t, answer) {
				return
			}
			choices = t.choices[:t.asked]
			for len(choices) > 0 && choices[len(choices)-1] {
				choices = choices[:len(choices)-1]
			}
			if len(choices) == 0 {
				return
			}
			choices[len(choices)-1] = true
		}
	}
}
