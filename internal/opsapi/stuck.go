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
	Items      []Stuck `json:"items"`
	NextCursor *string `json:"next_cursor"`
	Truncated  bool    `json:"truncated"`
	// Total counts those that match from this page on, up to 10,000.
	Total       int           `json:"total"`
	Unreachable []Unreachable `json:"unreachable"`
}

// StuckSelection asks for a retry or a discard: of some ids, of what matches a filter, or of all.
type StuckSelection struct {
	IDs []string `json:"ids,omitempty"`
	StuckFilter
	All bool `json:"all,omitempty"`
	Intent
}

// Retried is what a retry does with stuck work, beside Refused.
const Retried = "retried"

// HeldList is a page of the aggregates whose events are held.
type HeldList struct {
	// Events counts all that are held.
	Events      int64         `json:"events"`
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
	Queue       string `json:"queue,omitempty"`
	AggregateID string `json:"aggregate_id,omitempty"`
	// Gaps names several instead, each as queue/aggregate.
	Gaps []string `json:"gaps,omitempty"`
	Intent
}
