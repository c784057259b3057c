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
// call of each kind under way.
func (w *Run[D]) Call(call Call) { w.turn.Call(call) }

// GaveUp is the message that arrives when the job of a call of type C is parked. The call may have had its effect. Once a
// rule has taken this message, a retry of that job does nothing.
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
func (w *Run[D]) SetTimer(message Message, after time.Duration) { w.turn.SetTimer(message, after) }

// StopTimer stops the timer for messages of this type, if one is set. Its message then never arrives, even if it was due.
func (w *Run[D]) StopTimer(message Message) { w.turn.StopTimer(message) }

// NeedsReview asks a person to settle something, and replaces any earlier request. why should say in plain words what is
// wrong. Each action is a message that the person may send, and its exported fields are what they must fill in. A field is
// optional if its JSON tag has omitempty. Taking an action ends the review. Other messages keep arriving meanwhile.
func (w *Run[D]) NeedsReview(why string, actions ...Message) { w.turn.NeedsReview(why, actions) }

// EndReview ends a review that a later message has made unnecessary.
func (w *Run[D]) EndReview() { w.turn.EndReview() }

// Refuse has the step come to nothing. The sender of a signal or an action is told why. Any other message goes to review.
func (w *Run[D]) Refuse(why string) { w.turn.Refuse(why) }

// Note adds text to this step's line of history, which operators can read.
func (w *Run[D]) Note(what string) { w.turn.Note(what) }
