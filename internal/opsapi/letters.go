package opsapi

import (
	"cmp"
	"fmt"
	"time"

	"example.com/orderflow/internal/endpoint"
)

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
	Reason        string     `json:"reason" enum:"failed unreadable overflowed expired unroutable"`
	Error         string     `json:"error"`
	Attempts      int32      `json:"attempts"`
	WrittenAt     time.Time  `json:"written_at"`
	State         string     `json:"state" enum:"parked replayed discarded"`
	Arrivals      int32      `json:"arrivals"`
	ParkedAt      time.Time  `json:"parked_at"`
	ResolvedAt    *time.Time `json:"resolved_at,omitempty"`
	ResolvedBy    string     `json:"resolved_by,omitempty"`
	ResolvedWhy   string     `json:"resolved_why,omitempty"`
	Size          int32      `json:"size"`
}

// Shed reports whether its queue let it go, through no fault of its own.
func (l Letter) Shed() bool { return l.Reason == "overflowed" || l.Reason == "expired" }

// Subject names the letter in the audit log.
func (l Letter) Subject() string { return cmp.Or(l.MessageID, fmt.Sprint("letter ", l.ID)) }

// Parking is one time that a letter arrived.
type Parking struct {
	At       time.Time `json:"at"`
	Reason   string    `json:"reason"`
	Error    string    `json:"error"`
	Attempts int32     `json:"attempts"`
}

// Group is the parked letters that have one cause. Error leaves out the ids and numbers in which theirs differ.
type Group struct {
	ID     string    `json:"id"`
	Queue  string    `json:"queue"`
	Reason string    `json:"reason"`
	Error  string    `json:"error"`
	Count  int64     `json:"count"`
	Oldest time.Time `json:"oldest"`
}

// LetterDetail adds the content. Body is masked unless Revealed; Raw is then its exact bytes.
type LetterDetail struct {
	Letter
	Headers  map[string]string `json:"headers"`
	Body     string            `json:"body"`
	Revealed bool              `json:"revealed"`
	Raw      []byte            `json:"body_base64,omitempty"`
	// Parkings has each arrival, oldest first.
	Parkings []Parking `json:"parkings"`
	// History is what has been done to it, oldest first.
	History []AuditEntry `json:"history"`
}

// Filter picks dead letters. An empty field matches all. Letter case does not matter.
type Filter struct {
	Queue  string `json:"queue,omitempty" help:"Only those from this queue."`
	Cause  string `json:"cause,omitempty" help:"Only failed, unreadable, overflowed, expired or unroutable ones."`
	Type   string `json:"type,omitempty" help:"Only this type of event."`
	Error  string `json:"error,omitempty" help:"Only those whose error has this text."`
	Group  string `json:"group,omitempty" help:"Only this group, from dlq groups."`
	Search string `json:"search,omitempty" help:"Only those with this text in an id or the error."`
}

// LetterQuery asks for a page of them.
type LetterQuery struct {
	Filter
	State string `json:"state" help:"One of parked, which is the default, replayed, discarded or all."`
	endpoint.Page
}

// Selection asks for a replay or a discard: of some letters or message ids, of the parked letters that
// match a filter, or of all parked letters. A preview stands for exactly what its dry run showed.
type Selection struct {
	IDs []string `json:"ids,omitempty" arg:"" optional:"" name:"id" sep:"none" help:"Dead letters' ids, or their messages'."`
	Filter
	All bool `json:"all,omitempty" help:"Every parked letter."`
	// UpTo, taken from a dry run, leaves out letters that arrived after it.
	UpTo int64 `json:"up_to,omitempty,string" kong:"-"`
	Intent
}

// AlreadyHandled is the outcome of replaying a letter whose work another copy has done.
const AlreadyHandled = "already handled"

// Why names one thing, with the reason for an audited action on it.
type Why struct {
	ID     string `json:"-" query:"id"`
	Reason string `json:"reason,omitempty"`
}
