// Package opsapi is the wire format between the ops service and orderctl. api/ops.yaml describes the routes.
package opsapi

import (
	"time"

	"example.com/orderflow/internal/adminapi"
)

// Status is the whole flow at one moment.
type Status struct {
	Producers []Producer `json:"producers"`
	Queues    []Queue    `json:"queues"`
	// DLQ is the depth of the broker's dead-letter queue, and DeadLetters counts the parking lot by reason.
	DLQ         int              `json:"dlq"`
	DeadLetters map[string]int64 `json:"dead_letters"`
	Unreachable []Unreachable    `json:"unreachable"`
	Unclaimed   []Unclaimed      `json:"unclaimed"`
	// Jobs leaves out the services that have none.
	Jobs []Jobs `json:"jobs"`
}

// Producer is a service with an outbox.
type Producer struct {
	Service string `json:"service"`
	adminapi.OutboxStatus
}

// Queue is a work queue and its subscriber.
type Queue struct {
	Queue            string   `json:"queue"`
	Service          string   `json:"service"`
	Exchange         string   `json:"exchange"`
	Patterns         []string `json:"patterns"`
	Ready            int      `json:"ready"`
	MaxLength        int      `json:"max_length"`
	Retrying         int      `json:"retrying"`
	Consumers        int      `json:"consumers"`
	HandledPerSecond float64  `json:"handled_per_second"`
	// Bindings has all its exchanges, where Exchange has one.
	Bindings []Binding `json:"bindings"`
	// Held counts the events that an ordered subscriber is holding.
	Held int64 `json:"held"`
}

// PatternsOn lists the queue's patterns on one exchange.
func (q Queue) PatternsOn(exchange string) (patterns []string) {
	for _, b := range q.Bindings {
		if b.Exchange == exchange {
			patterns = append(patterns, b.Pattern)
		}
	}
	return patterns
}

// Unreachable is a service, or the broker, that did not answer.
type Unreachable struct {
	Service string `json:"service"`
	Error   string `json:"error"`
}

// The states of a dead letter.
const (
	Parked    = "parked"
	Replayed  = "replayed"
	Discarded = "discarded"
)

// Letter is a message in the parking lot.
type Letter struct {
	ID            int64      `json:"id,string"`
	MessageID     string     `json:"message_id"`
	Type          string     `json:"type"`
	AggregateID   string     `json:"aggregate_id"`
	CorrelationID string     `json:"correlation_id"`
	Queue         string     `json:"queue"`
	Reason        string     `json:"reason"`
	Error         string     `json:"error"`
	Attempts      int32      `json:"attempts"`
	WrittenAt     time.Time  `json:"written_at"`
	State         string     `json:"state"`
	Arrivals      int32      `json:"arrivals"`
	ParkedAt      time.Time  `json:"parked_at"`
	ResolvedAt    *time.Time `json:"resolved_at,omitempty"`
	ResolvedBy    string     `json:"resolved_by,omitempty"`
	Size          int32      `json:"size"`
}

// LetterDetail adds the content. Body is masked unless Revealed; Raw is then its exact bytes.
type LetterDetail struct {
	Letter
	Headers  map[string]string `json:"headers"`
	Body     string            `json:"body"`
	Revealed bool              `json:"revealed"`
	Raw      []byte            `json:"body_base64,omitempty"`
}

// Filter picks dead letters. An empty field matches all, and Error matches a part of the text.
type Filter struct {
	Queue string `json:"queue,omitempty"`
	Cause string `json:"cause,omitempty"`
	Type  string `json:"type,omitempty"`
	Error string `json:"error,omitempty"`
}

// Selection asks for a replay or a discard: of some letters or message ids, of the parked letters that
// match a filter, or of all parked letters.
type Selection struct {
	IDs []string `json:"ids,omitempty"`
	Filter
	All bool `json:"all,omitempty"`
	// UpTo, taken from a dry run, leaves out letters that arrived after it.
	UpTo   int64  `json:"up_to,omitempty,string"`
	DryRun bool   `json:"dry_run,omitempty"`
	Force  bool   `json:"force,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// What a replay or discard can do with a letter, beside Replayed and Discarded.
const (
	AlreadyHandled = "already handled"
	Refused        = "refused"
)

// Outcome says what was done or, in a dry run, what would be.
type Outcome struct {
	DryRun bool           `json:"dry_run"`
	Counts map[string]int `json:"counts"`
	// Items holds the first 200 letters, and up to as many more that were refused.
	Items []LetterOutcome `json:"items"`
	UpTo  int64           `json:"up_to,string"`
}

// LetterOutcome is one letter's part of an Outcome.
type LetterOutcome struct {
	ID        int64  `json:"id,string"`
	MessageID string `json:"message_id"`
	Queue     string `json:"queue"`
	Outcome   string `json:"outcome"`
	Note      string `json:"note,omitempty"`
}

// Why carries the reason for an audited action.
type Why struct {
	Reason string `json:"reason,omitempty"`
}

// Trace is the journey of each message and job that an id leads to, in causal order.
type Trace struct {
	Messages    []Journey     `json:"messages"`
	Unreachable []Unreachable `json:"unreachable"`
	// Truncated means that there are more messages than a trace shows.
	Truncated bool `json:"truncated"`
}

// Journey is one message's steps, and where it stands with each subscriber.
type Journey struct {
	// Job means that this is a job's journey: MessageID is then its id, and Type its kind.
	Job           bool      `json:"job,omitempty"`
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
}

// Verdict is plain text for people, and a state for programs.
type Verdict struct {
	Subscriber string `json:"subscriber"`
	Queue      string `json:"queue"`
	State      string `json:"state"`
	Text       string `json:"text"`
}

// Reconcile asks for one pass now. Grace, a duration such as "5s", overrides RECONCILE_GRACE.
type Reconcile struct {
	DryRun bool   `json:"dry_run,omitempty"`
	Grace  string `json:"grace,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Reconciled reports on a pass.
type Reconciled struct {
	DryRun bool `json:"dry_run"`
	// Checked is the number of newly published events that were read.
	Checked int `json:"checked"`
	Gaps    int `json:"gaps"`
	Resent  int `json:"resent"`
	// Skipped says what could not be checked or mended, and why.
	Skipped []string `json:"skipped"`
}

// Resend asks for retained events to go to one queue: those of one aggregate, or from a span of time.
type Resend struct {
	Queue       string    `json:"queue"`
	AggregateID string    `json:"aggregate_id,omitempty"`
	From        time.Time `json:"from,omitzero"`
	To          time.Time `json:"to,omitzero"`
	All         bool      `json:"all,omitempty"`
	DryRun      bool      `json:"dry_run,omitempty"`
	Force       bool      `json:"force,omitempty"`
	Reason      string    `json:"reason,omitempty"`
}

// Resent counts the events sent, and those left out as too old to be deduplicated.
type Resent struct {
	DryRun bool `json:"dry_run"`
	Sent   int  `json:"sent"`
	TooOld int  `json:"too_old"`
}

// AuditEntry is one action on one queue's messages.
type AuditEntry struct {
	ID         int64     `json:"id,string"`
	At         time.Time `json:"at"`
	Actor      string    `json:"actor"`
	Action     string    `json:"action"`
	Queue      string    `json:"queue"`
	MessageIds []string  `json:"message_ids"` //nolint:revive // named as sqlc names it, so that rows convert
	Reason     string    `json:"reason"`
}

// Event is one line of a tail. It has no body, so it shows no personal data.
type Event struct {
	At            time.Time `json:"at"`
	Type          string    `json:"type"`
	MessageID     string    `json:"message_id"`
	AggregateID   string    `json:"aggregate_id"`
	CorrelationID string    `json:"correlation_id"`
}
