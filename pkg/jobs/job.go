package jobs

// Job is the arguments of a job, which are stored as JSON. Define it on a struct type with value receivers. Give the type
// an AggregateID() string method to have the job appear in that aggregate's trace. Without one, a job that a handler adds
// takes the aggregate id of the handled event.
type Job interface {
	// JobKind names the function that does it, such as "charge". It must not depend on the value.
	JobKind() string
}

// State is the stage that a job has reached.
type State string

// A job that is waiting may be due, a timer, between two attempts, or behind a limit or another job.
// A paused one waits for its destination,
// and a parked one for an operator, who retries or discards it.
const (
	Waiting      State = "waiting"
	Running      State = "running"
	Paused       State = "paused"
	Parked       State = "parked"
	Done         State = "done"
	Discarded    State = "discarded"
	WasCancelled State = "cancelled"
)
