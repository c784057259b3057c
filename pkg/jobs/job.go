package jobs

// Job is the arguments of a job, which are stored as JSON. Define it on a struct type with value receivers.
// With an AggregateID() string method it shows in that aggregate's trace; without, in the handled message's.
type Job interface {
	// JobKind names the function that does it, such as "charge". It must not depend on the value.
	JobKind() string
}

// State is where a job stands.
type State string

// A job that is waiting may be due, a timer, or between two attempts. A paused one waits for its destination,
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
