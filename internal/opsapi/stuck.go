package opsapi

import "example.com/orderflow/internal/adminapi"

// Stuck is work that waits for a person in its own service: a parked outbox row, a parked job, or a job that no
// replica can run.
type Stuck struct {
	// Kind is "outbox", or the job's kind.
	Kind        string `json:"kind"`
	Service     string `json:"service"`
	ID          string `json:"id"`
	AggregateID string `json:"aggregate_id"`
	Attempts    int32  `json:"attempts"`
	Error       string `json:"error"`
	// Unknown means that one of the job's attempts may have had its effect.
	Unknown bool `json:"unknown"`
}

// StuckFilter picks stuck work. An empty field matches all, and Error matches a part of the text.
type StuckFilter struct {
	Service string `json:"service,omitempty"`
	Kind    string `json:"kind,omitempty"`
	Error   string `json:"error,omitempty"`
}

// StuckList is a page. Truncated says that NextCursor is set. With anything in Unreachable it is incomplete.
type StuckList struct {
	Items       []Stuck       `json:"items"`
	NextCursor  *string       `json:"next_cursor"`
	Truncated   bool          `json:"truncated"`
	Unreachable []Unreachable `json:"unreachable"`
}

// StuckSelection asks for a retry or a discard: of some ids, of what matches a filter, or of all.
type StuckSelection struct {
	IDs []string `json:"ids,omitempty"`
	StuckFilter
	All bool `json:"all,omitempty"`
	// Preview, taken from a dry run, stands for exactly what that showed.
	Preview string `json:"preview,omitempty"`
	DryRun  bool   `json:"dry_run,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Retried is what a retry does with stuck work, beside Refused.
const Retried = "retried"

// StuckOutcome says what was done or, in a dry run, what would be.
type StuckOutcome struct {
	DryRun bool           `json:"dry_run"`
	Counts map[string]int `json:"counts"`
	// Items holds the first 200, and up to as many more that were refused.
	Items       []StuckResult `json:"items"`
	Preview     string        `json:"preview,omitempty"`
	Unreachable []Unreachable `json:"unreachable"`
}

// StuckResult is one item's part of a StuckOutcome.
type StuckResult struct {
	Stuck
	Outcome string `json:"outcome"`
	Note    string `json:"note,omitempty"`
}

// Jobs is one service's jobs, in numbers.
type Jobs struct {
	Service string `json:"service"`
	adminapi.JobsStatus
}

// HeldList is a page of the aggregates whose events are held.
type HeldList struct {
	Items       []Held        `json:"items"`
	NextCursor  *string       `json:"next_cursor"`
	Unreachable []Unreachable `json:"unreachable"`
}

// Held is an aggregate whose events an ordered subscriber is holding.
type Held struct {
	Service string `json:"service"`
	adminapi.Held
}

// Skip gives up on the events that an aggregate waits for, so that those which are held can follow.
type Skip struct {
	Queue       string `json:"queue"`
	AggregateID string `json:"aggregate_id"`
	Reason      string `json:"reason"`
}
