package workflow

import (
	"time"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// Run is one workflow, as a rule sees it. What the rule changes and asks for takes effect together when it returns. If the
// rule panics or makes a mistake, such as going to a state that it does not list, none of it does, and the message goes to review.
type Run[D any] struct {
	// ID is the workflow's. It is the aggregate id of every event that the workflow receives.
	ID   string
	Data *D
	// MessageID is the id of the event that is being handled. For an action that came through ops, it is the id of
	// that operation. It is empty for any other message.
	MessageID string
	// Name is that of the timer or call that this message comes from, if it was made through [Run.Named].
	Name string
	// Now is the time of this step. Use it in place of time.Now, so that a test can set the clock.
	Now time.Time

	turn *machine.Turn
}

// Current returns the state that the workflow is in.
func (w *Run[D]) Current() State { return State(w.turn.Current()) }

// GoTo moves to one of the states that the rule lists.
func (w *Run[D]) GoTo(state State) { w.turn.GoTo(string(state)) }

// Send publishes an event or a command through the outbox.
func (w *Run[D]) Send(event messaging.Event) { w.turn.Send(event) }

// Call is the arguments of a job whose answer comes back to a workflow. AggregateID must return that workflow's id.
type Call interface {
	jobs.Job
	AggregateID() string
}

// Call adds a job, which the function given to [Do] carries out. Its answer arrives as a message. A workflow can have one
// call of each kind under way, and more through [Run.Named]. The options may be jobs.Priority, Destination, After and At.
func (w *Run[D]) Call(call Call, options ...jobs.Option) { w.turn.Call("", call, options) }

// Withdraw cancels the call of this kind, if one is under way. A [Withdrawn] follows at once, and says whether that was in time.
func (w *Run[D]) Withdraw(call Call) { w.turn.Withdraw("", call) }

// Withdrawn is the message that follows [Run.Withdraw] of a call of type C.
type Withdrawn[C Call] struct {
	// InTime means that the call has had no effect, and never will. Otherwise it goes on, and its answer arrives as usual.
	InTime bool `json:"in_time"`
}

// MessageName is "withdrew-" and the kind of the call.
func (Withdrawn[C]) MessageName() string {
	var call C
	return machine.WithdrawnName(call.JobKind())
}

// Named is the timers and calls of a workflow that have one name. Its methods are as those of [Run].
type Named struct {
	name string
	turn *machine.Turn
}

// Named lets a workflow have several timers or calls of one type, such as one for each instalment. A name has up to 100 bytes,
// and operators see it. A workflow can wait for 1,000 timers and calls at once.
func (w *Run[D]) Named(name string) Named { return Named{name, w.turn} }

// Call is [Run.Call] under the name.
func (n Named) Call(call Call, options ...jobs.Option) { n.turn.Call(n.name, call, options) }

// Withdraw is [Run.Withdraw] under the name.
func (n Named) Withdraw(call Call) { n.turn.Withdraw(n.name, call) }

// SetTimer is [Run.SetTimer] under the name.
func (n Named) SetTimer(message Message, after time.Duration) {
	n.turn.SetTimer(n.name, message, after)
}

// StopTimer is [Run.StopTimer] under the name.
func (n Named) StopTimer(message Message) { n.turn.StopTimer(n.name, message) }

// GaveUp is the message that arrives when the job of a call of type C is parked. The call may have had its effect. Once a
// rule has taken this message, the job is part of the workflow's review, and ends when that does.
type GaveUp[C Call] struct {
	Cause string `json:"cause"`
}

// MessageName is "gave-up-on-" and the kind of the call.
func (GaveUp[C]) MessageName() string {
	var call C
	return machine.GaveUpName(call.JobKind())
}

// SetTimer has the message arrive after a delay. It replaces a timer that an earlier step has set for a message of the same
// type. Two in one step are a mistake.
func (w *Run[D]) SetTimer(message Message, after time.Duration) { w.turn.SetTimer("", message, after) }

// StopTimer stops the timer for messages of this type, if one is set. Its message then never arrives, even if it was due.
func (w *Run[D]) StopTimer(message Message) { w.turn.StopTimer("", message) }

// NeedsReview asks a person to settle something, and replaces any earlier request. why should say in plain words what is
// wrong. Each action is a message that the person may send, and its exported fields are what they must fill in. A field is
// optional if its JSON tag has omitempty. A method ActionHelp() string says what the action does, and when to take it.
// Taking an action ends the review. Other messages keep arriving meanwhile.
func (w *Run[D]) NeedsReview(why string, actions ...Message) { w.turn.NeedsReview(why, actions) }

// EndReview ends a review that a later message has made unnecessary.
func (w *Run[D]) EndReview() { w.turn.EndReview() }

// Refuse has the step come to nothing. The sender of a signal or an action is told why. Any other message goes to review.
func (w *Run[D]) Refuse(why string) { w.turn.Refuse(why) }

// Note adds text to this step's line of history, which operators can read.
func (w *Run[D]) Note(what string) { w.turn.Note(what) }
