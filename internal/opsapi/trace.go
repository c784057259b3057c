package opsapi

import (
	"slices"
	"time"
)

// Trace is the journey of each message and job that an id leads to. Each list is in causal order.
type Trace struct {
	At time.Time `json:"at"`
	// Verdict sums it all up in one line.
	Verdict   Verdict   `json:"verdict"`
	Messages  []Journey `json:"messages"`
	Jobs      []Journey `json:"jobs"`
	Workflows []Journey `json:"workflows,omitempty"`
	// Actions has what people have done to its aggregates as a whole, such as skipping a gap.
	Actions     []Journey     `json:"actions,omitempty"`
	Unreachable []Unreachable `json:"unreachable"`
	// Truncated means that there are more messages than a trace shows.
	Truncated bool `json:"truncated"`
}

// Journeys is the messages and the jobs on one timeline, and then the actions and the workflows.
func (t Trace) Journeys() []Journey {
	return slices.Concat(InCausalOrder(slices.Concat(t.Messages, t.Jobs)), t.Actions, t.Workflows)
}

// InCausalOrder sorts by time, except that nothing comes before its cause: the services' clocks may disagree.
func InCausalOrder(journeys []Journey) []Journey {
	began := func(j Journey) time.Time {
		if len(j.Steps) == 0 {
			return time.Time{}
		}
		return j.Steps[0].At
	}
	slices.SortStableFunc(journeys, func(a, b Journey) int { return began(a).Compare(began(b)) })

	sorted := make([]Journey, 0, len(journeys))
	for len(journeys) > 0 {
		causeIsShown := func(j Journey) bool {
			return !slices.ContainsFunc(journeys, func(cause Journey) bool {
				return cause.MessageID == j.CausationID && cause.MessageID != j.MessageID
			})
		}
		next := max(slices.IndexFunc(journeys, causeIsShown), 0) // ids from another client can form a circle
		sorted = append(sorted, journeys[next])
		journeys = slices.Delete(journeys, next, next+1)
	}
	return sorted
}

// Journey is one message's steps, and where it stands with each subscriber.
type Journey struct {
	// Job means that this is a job's journey: MessageID is then its id, and Type its kind.
	Job bool `json:"job,omitempty"`
	// Workflow is the kind, if this is a workflow's journey.
	Workflow string `json:"workflow,omitempty"`
	// Routine means that it went as it should at the first try, and that nobody has had to act on it.
	Routine       bool      `json:"routine"`
	CausationID   string    `json:"causation_id,omitempty"`
	MessageID     string    `json:"message_id"`
	Type          string    `json:"type"`
	AggregateID   string    `json:"aggregate_id"`
	CorrelationID string    `json:"correlation_id"`
	Steps         []Step    `json:"steps"`
	Verdicts      []Verdict `json:"verdicts"`
}

// Step is something that happened to a message.
type Step struct {
	At      time.Time `json:"at"`
	Service string    `json:"service"`
	Text    string    `json:"text"`
	// A step that comes from a dead letter or an audit entry has its id.
	LetterID int64 `json:"letter_id,omitempty,string"`
	AuditID  int64 `json:"audit_id,omitempty,string"`
}

// Verdict is plain text for people, and a state for programs.
type Verdict struct {
	Subscriber string `json:"subscriber"`
	Queue      string `json:"queue"`
	State      string `json:"state" enum:"never_published unroutable waiting retrying dead_lettered handled duplicate_ignored discarded not_subscribed unknown held passed_over running paused parked done cancelled skipped timed finished"`
	Text       string `json:"text"`
}

// Event is one line of a tail. It has no body, so it shows no personal data.
type Event struct {
	At            time.Time `json:"at"`
	Type          string    `json:"type"`
	MessageID     string    `json:"message_id"`
	AggregateID   string    `json:"aggregate_id"`
	CorrelationID string    `json:"correlation_id"`
}
