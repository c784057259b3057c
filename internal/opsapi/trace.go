package opsapi

import "time"

// Trace is the journey of each message and job that an id leads to, in causal order.
type Trace struct {
	At          time.Time     `json:"at"`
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
	// A step that comes from a dead letter or an audit entry has its id.
	LetterID int64 `json:"letter_id,omitempty,string"`
	AuditID  int64 `json:"audit_id,omitempty,string"`
}

// Verdict is plain text for people, and a state for programs.
type Verdict struct {
	Subscriber string `json:"subscriber"`
	Queue      string `json:"queue"`
	State      string `json:"state"`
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
