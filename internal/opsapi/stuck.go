package opsapi

import (
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/pkg/web"
)

// Stuck is work that waits for a person in its own service: a parked outbox row, a parked job, or a job that no
// replica can run.
type Stuck struct {
	// Kind is "outbox", or the job's kind.
	Kind        string `json:"kind"`
	Service     string `json:"service"`
	ID          string `json:"id"`
	AggregateID string `json:"aggregate_id"`
	// Label is the event's type, or the job's own words, such as a masked recipient.
	Label     string    `json:"label,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	Attempts  int32     `json:"attempts"`
	Error     string    `json:"error"`
	// Unknown means that one of the job's attempts may have had its effect.
	Unknown bool `json:"unknown"`
}

// StuckFilter picks stuck work. An empty field matches all.
type StuckFilter struct {
	Service string `json:"service,omitempty" help:"Only this service's."`
	Kind    string `json:"kind,omitempty" help:"Only this kind: outbox, or a job's."`
	Error   string `json:"error,omitempty" help:"Only those whose error has this text."`
	Search  string `json:"search,omitempty" help:"Only those with this text in their id, their aggregate's, or their label."`
}

// StuckQuery asks for a page of it.
type StuckQuery struct {
	StuckFilter
	endpoint.Page
}

// DefaultLimit is the largest.
func (StuckQuery) DefaultLimit() int { return web.MaxLimit }

// StuckList is a page. Its total stops at 10,000 for each service. Truncated says that NextCursor is set.
type StuckList struct {
	Counted[Stuck]
	Truncated bool `json:"truncated"`
	// AtLeast means that the count stopped at Total.
	AtLeast bool `json:"at_least"`
}

// Listed leaves out a total that may be too low.
func (l StuckList) Listed() (List[Stuck], int64) {
	if l.AtLeast {
		return l.List, 0
	}
	return l.Counted.Listed()
}

// StuckSelection asks for a retry or a discard: of some ids, of what matches a filter, or of all.
type StuckSelection struct {
	IDs []string `json:"ids,omitempty" arg:"" optional:"" name:"id" help:"Ids from the list."`
	StuckFilter
	All bool `json:"all,omitempty" help:"Everything that is stuck."`
	Intent
}

// Retried is what a retry does with stuck work, beside Refused.
const Retried = "retried"

// HeldList is a page of the aggregates whose events are held.
type HeldList struct {
	List[Held]
	// Events counts all that are held.
	Events int64 `json:"events"`
}

// Held is an aggregate whose events an ordered subscriber is holding.
type Held struct {
	Service string `json:"service"`
	adminapi.Held
}

// Skip gives up on the events that an aggregate waits for, so that those which are held can follow.
type Skip struct {
	Queue       string `json:"queue,omitempty" help:"The ordered subscriber's queue."`
	AggregateID string `json:"aggregate_id,omitempty" arg:"" optional:"" name:"aggregate" help:"The aggregate's id."`
	// Gaps names several instead, each as queue/aggregate.
	Gaps []string `json:"gaps,omitempty" kong:"-"`
	Intent
}
