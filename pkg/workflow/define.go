package workflow

import (
	"reflect"
	"slices"
	"time"

	"example.com/orderflow/internal/payload"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// State names one of a workflow's states, with letters, digits and underscores.
type State string

// Message is a value of any named struct type, which is stored as JSON. It is an event, a signal from your own code, a
// timer, the answer to a call, or an operator's action.
//
// An event's name is its type. Any other message is named after its Go type, so that tryAgain is "try-again". Running
// workflows store that name. To rename the type, give it a method MessageName() string that returns the old name.
type Message = any

// Definition is the rules of one kind of workflow, whose data is a D.
type Definition[D any] struct{ holder }

type holder = machine.Holder

// Part is one argument of [Define].
type Part interface{ addTo(*machine.Definition) }

type part func(*machine.Definition)

func (p part) addTo(d *machine.Definition) { p(d) }

// Define makes a definition. kind is its name for operators, such as "checkout". The data is stored as JSON, so its
// fields must be exported. [Serve] and package workflowtest refuse a definition that cannot work, and say why.
func Define[D any](kind string, parts ...Part) Definition[D] {
	d := &machine.Definition{Kind: kind, DataType: reflect.TypeFor[D](), Version: 1}
	for _, p := range parts {
		p.addTo(d)
	}
	return Definition[D]{machine.Hold(d)}
}

// Diagram returns the states and the messages that move between them, as a Mermaid state diagram.
func (d Definition[D]) Diagram() string { return machine.Of(d).Diagram() }

// Replacing returns a copy in which a state has the given rule for that rule's message. Use it to check that your tests
// notice a broken rule.
func (d Definition[D]) Replacing(state State, rule Rule) Definition[D] {
	changed := *machine.Of(d)
	changed.States = slices.Clone(changed.States)
	for i, s := range changed.States {
		if s.Name == string(state) {
			isReplaced := func(old machine.Rule) bool { return old.Message == rule.all[0].Message }
			changed.States[i].Rules = append(slices.DeleteFunc(slices.Clone(s.Rules), isReplaced), rule.all...)
		}
	}
	return Definition[D]{machine.Hold(&changed)}
}

// Rule is what a state does with a message. Make one with [On] or [Ignore].
type Rule struct{ all []machine.Rule }

// On makes a rule for messages of the type M. to lists every state that the function may pass to [Run.GoTo].
func On[D, M any](rule func(*Run[D], M), to ...State) Rule {
	r := machine.Rule{Message: reflect.TypeFor[M](), DataType: reflect.TypeFor[D]()}
	r.Apply = func(turn *machine.Turn, message any) {
		rule(&Run[D]{ID: turn.ID, MessageID: turn.MessageID, Name: turn.Name, Now: turn.Now, Data: turn.Data.(*D), turn: turn}, message.(M))
	}
	for _, state := range to {
		r.Targets = append(r.Targets, string(state))
	}
	return Rule{[]machine.Rule{r}}
}

// Ignore declares that messages of the same types as these need nothing done.
func Ignore(first Message, more ...Message) (ignoring Rule) {
	for _, message := range append([]Message{first}, more...) {
		ignoring.all = append(ignoring.all, machine.Rule{Message: reflect.TypeOf(message)})
	}
	return ignoring
}

func flatten(rules []Rule) (all []machine.Rule) {
	for _, rule := range rules {
		all = append(all, rule.all...)
	}
	return all
}

// StartOn is [On] for a message that starts a workflow. Its function must call [Run.GoTo]. If the message is an event, its
// aggregate id becomes the workflow's id. Unless its state has a rule for it, a workflow that has started ignores a
// repeat of the type that started it, and sends a start of any other type to review.
func StartOn[D, M any](rule func(*Run[D], M), to ...State) Part {
	return part(func(d *machine.Definition) { d.Starts = append(d.Starts, On(rule, to...).all...) })
}

// In defines a state.
func In(state State, rules ...Rule) Part { return newState(state, false, rules) }

// Final defines a state in which the workflow has finished. Its rules still take late messages until the workflow is
// pruned, and may go to another state.
func Final(state State, rules ...Rule) Part { return newState(state, true, rules) }

func newState(name State, final bool, rules []Rule) Part {
	return part(func(d *machine.Definition) {
		d.States = append(d.States, machine.State{Name: string(name), Final: final, Rules: flatten(rules)})
	})
}

// Always gives rules to every state that has none of its own for their messages.
func Always(rules ...Rule) Part {
	return part(func(d *machine.Definition) { d.Always = append(d.Always, flatten(rules)...) })
}

// Offer lets an operator send these messages with no review open, in each state that has a rule for them. Their fields are
// filled in as [Run.NeedsReview] describes.
func Offer(messages ...Message) Part {
	return part(func(d *machine.Definition) {
		for _, message := range messages {
			d.Offers = append(d.Offers, machine.NameOf(message))
		}
	})
}

// Version numbers the shape of the data. The default is 1. upgrade turns the JSON of the version from into that of the next
// version. It is called for each version in turn, before a workflow's next step.
func Version(version int, upgrade func(from int, data []byte) ([]byte, error)) Part {
	return part(func(d *machine.Definition) { d.Version, d.Upgrade = version, upgrade })
}

// KeepFor sets how long a finished workflow is kept, in place of [Config.Retention]. It can be messaging.Forever.
func KeepFor(retention time.Duration) Part {
	return part(func(d *machine.Definition) { d.Retention = retention })
}

// Headline says in a few words how a workflow stands, such as "Declined: stock released". Its trace opens with that, so leave
// personal data out. Without it, operators see the name of the state.
func Headline[D any](describe func(state State, data D) string) Part {
	return part(func(d *machine.Definition) {
		d.Headline = func(state string, stored []byte) string {
			var data D
			if payload.Decode(stored, &data) != nil {
				return ""
			}
			return describe(State(state), data)
		}
	})
}
