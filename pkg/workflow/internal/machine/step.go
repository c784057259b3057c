package machine

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/orderflow/internal/text"
)

const (
	// MaxData is the most that a workflow's data can be, as JSON.
	MaxData = 4 << 20
	// maxWaiting is how many messages can wait in one workflow. Together they can be as large as its data.
	maxWaiting = 100
	maxText    = 1000
)

// ErrFull is wrapped in the error for a message that a workflow has no room for.
var ErrFull = errors.New("the workflow is full")

// Refusal is a rule's no, or an action that is not on offer. Nothing has changed.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Result is what came of a message. Entries has more than one if messages that were waiting have been delivered too.
type Result struct {
	Instance Instance
	Effects  Effects
	Entries  []Entry
}

// Entry is one line of a workflow's history.
type Entry struct {
	Message, MessageID string
	// State is the one that it left the workflow in.
	State   string
	Outcome Outcome
	Text    string
	// Quotes means that Text has words which the library did not write.
	Quotes bool
	// Failure is why it was parked.
	Failure error
}

// Outcome is what became of a message.
type Outcome string

// The outcomes.
const (
	Handled Outcome = "handled"
	Ignored Outcome = "ignored"
	Held    Outcome = "held"
	Parked  Outcome = "unhandled"
)

// Input is a message for one workflow.
type Input struct {
	ID      string
	Message Message
	Now     time.Time
	// CallerWaits means that someone can be told of a refusal. Otherwise a message that is refused goes to review.
	CallerWaits bool
	// Full, if set, is why only an operator can have a rule run.
	Full Refusal
	Surroundings
}

// Surroundings say what the program can do. A function that is nil allows anything.
type Surroundings struct {
	// CanCall is asked about a kind of call, and Serves about a kind of workflow.
	CanCall, Serves func(kind string) bool
}

type step struct {
	Result
	definition *Definition
	input      Input
}

// Step delivers a message to an open instance, which it does not change.
func (d *Definition) Step(before Instance, input Input) (Result, error) {
	s := &step{Result: Result{Instance: before.clone()}, definition: d, input: input}
	if err := s.receive(input.Message); err != nil {
		return Result{}, err
	}
	if waiting := s.Instance.waiting(); len(waiting) > len(before.Early)+len(before.Unhandled) {
		if err := CheckRoom(waiting); err != nil {
			return Result{}, err
		}
	}
	s.reportEnd()
	return s.Result, nil
}

// CheckRoom returns an ErrFull unless one workflow can hold all these messages. Each step reads and writes them all.
func CheckRoom(waiting []Message) error {
	size := 0
	for _, m := range waiting {
		size += len(m.Body)
	}
	switch {
	case len(waiting) > maxWaiting:
		return fmt.Errorf("%w: %d messages are already waiting in it", ErrFull, maxWaiting)
	case len(waiting) > 1 && size > MaxData:
		return fmt.Errorf("%w: the messages that wait in it would be over %d bytes", ErrFull, MaxData)
	}
	return nil
}

func (s *step) receive(m Message) error {
	i := &s.Instance
	switch m.Source {
	case FromOperator:
		return s.act(m)
	case FromTimer:
		if m.Name == NoStart {
			i.Overdue = len(i.Early) > 0
			s.note(m, Parked, i.WhyInReview())
			return nil
		}
		key := m.Name
		m.Name, m.Named = SplitKey(key)
		m.Body = i.Timers[key].Body
		delete(i.Timers, key)
	case FromParentToStart:
		if i.State != "" || i.Parent != nil {
			s.refuseParent(m)
			return nil
		}
		i.Parent = m.From
	case FromChildAtEnd:
		i.ChildrenRunning = max(i.ChildrenRunning-1, 0)
	case FromAnswer, FromWithdrawal:
		delete(i.Calls, m.Call)
		fallthrough
	case FromGivingUp:
		wasGivenUp := func(u Unhandled) bool { return u.Message.Source == FromGivingUp && u.Message.Call == m.Call }
		i.Unhandled = slices.DeleteFunc(i.Unhandled, wasGivenUp)
	}
	if m.Call != "" {
		_, m.Named = SplitKey(m.Call)
	}
	return s.deliver(m, s.input.CallerWaits)
}

func (s *step) act(m Message) error {
	i := &s.Instance
	switch offered := s.definition.Actions(*i); {
	case offered == nil:
		return Refusal("It is not in review.")
	case !slices.Contains(offered, m.Name):
		return Refusal(fmt.Sprintf("It offers %s, and not %s.", strings.Join(offered, ", "), m.Name))
	case i.Review != nil && slices.Contains(i.Review.Actions, m.Name):
		i.Review = nil
		return s.deliver(m, true)
	case m.Name != DeliverAgain && m.Name != DropMessage:
		return s.deliver(m, true)
	}
	if len(i.Unhandled) == 0 {
		s.note(m, Handled, "for "+i.Early[0].Name)
		i.Early, i.Overdue = i.Early[1:], len(i.Early) > 1
		return nil
	}
	oldest := i.Unhandled[0].Message
	i.Unhandled = i.Unhandled[1:]
	s.note(m, Handled, "for "+oldest.Name)
	if m.Name == DeliverAgain && oldest.Source == FromAliases {
		var alias Link
		_ = json.Unmarshal(oldest.Body, &alias) // AliasShared wrote it
		s.Effects.Aliases = append(s.Effects.Aliases, alias)
		return nil
	}
	if m.Name == DeliverAgain {
		return s.deliver(oldest, true)
	}
	s.endCall(oldest)
	return nil
}

// deliver runs the message's rule. If that cannot be done, it changes nothing but to keep the message.
func (s *step) deliver(m Message, callerWaits bool) error {
	i := &s.Instance
	rule, hasRule := ruleFor(s.definition.RulesIn(i.State), m.Name)
	isStart := s.definition.StartsOn(m.Name)
	repeatsStart := isStart && (i.StartedBy == m.Name || len(s.definition.Starts) == 1)
	var failure error
	switch {
	case s.input.Full != "" && s.input.Message.Source != FromOperator:
		failure = s.input.Full
	case m.Source == FromAliases:
		failure = Refusal(fmt.Sprintf("It claims the same alias as %s. Messages go to the one that had it first. "+
			"Once that has ended, deliver-again gives the alias to the other.", m.From))
	case m.Name == childNotStarted:
		failure = Refusal(fmt.Sprintf("It could not start %s, because that id is in use.", m.From))
	case hasRule && rule.Apply == nil, !hasRule && repeatsStart, !hasRule && m.Source == FromParent && i.ParentKnows:
		s.endCall(m)
		s.note(m, Ignored, "")
		return nil
	case !hasRule && i.State == "":
		i.Early = append(i.Early, m)
		s.note(m, Held, "it waits for the start")
		return nil
	case !hasRule && isStart:
		failure = Refusal(fmt.Sprintf("Another message has started it, and the state %s has no rule for %s.", i.State, m.Name))
	case !hasRule:
		failure = Refusal(fmt.Sprintf("The state %s has no rule for %s.", i.State, m.Name))
	default:
		failure = s.apply(rule, m)
	}

	switch {
	case failure == nil:
		return s.deliverEarly()
	case callerWaits:
		return failure
	}
	s.park(m, failure)
	return nil
}

// endCall stops waiting for a call that has been given up on. Without a rule for that, a retry of its job still counts.
func (s *step) endCall(m Message) {
	if m.Source == FromGivingUp {
		delete(s.Instance.Calls, m.Call)
	}
}

func (s *step) park(m Message, failure error) {
	why := failure.Error()
	if m.Source == FromGivingUp {
		why = fmt.Sprintf("The call %s was given up on, and orderctl stuck can retry it. %s", m.Call, why)
	}
	why = text.Bounded(why, maxText)
	s.Instance.Unhandled = append(s.Instance.Unhandled, Unhandled{Message: m, Why: why})
	s.note(m, Parked, why)
	s.Entries[len(s.Entries)-1].Failure = failure
}

func (s *step) deliverEarly() error {
	for _, m := range s.Instance.Release() {
		if err := s.deliver(m, false); err != nil {
			return err
		}
	}
	return nil
}

// apply keeps what the rule did only if all of it is possible.
func (s *step) apply(rule Rule, m Message) error {
	turn := &Turn{
		ID: s.input.ID, MessageID: m.ID, Name: m.Named, Now: s.input.Now,
		definition: s.definition, rule: rule, instance: s.Instance.clone(), surroundings: s.input.Surroundings, started: map[Ref]bool{},
	}
	if s.Instance.State == "" {
		turn.instance.StartedBy = m.Name
	}
	if m.Source == FromGivingUp {
		delete(turn.instance.Calls, m.Call)
	}
	err := turn.run(m)
	if _, refused := errors.AsType[Refusal](err); refused {
		return err
	}
	if err != nil {
		return fmt.Errorf("The rule for %s failed, and nothing was done: %w.", m.Name, err) //nolint:staticcheck,revive // it is shown as a review
	}
	s.Instance = turn.instance
	s.Effects.add(turn.effects)
	s.note(m, Handled, strings.Join(turn.said, "; "))
	s.Entries[len(s.Entries)-1].Quotes = turn.quotes
	return nil
}

func (s *step) note(m Message, outcome Outcome, what string) {
	s.Entries = append(s.Entries, Entry{
		Message: Key(m.Name, m.Named), MessageID: m.ID, State: s.Instance.State, Outcome: outcome, Text: text.Bounded(what, 2*maxText),
		Quotes: outcome == Parked,
	})
}
