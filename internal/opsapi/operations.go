package opsapi

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"example.com/orderflow/pkg/web"
)

// The states of an operation.
const (
	Previewed = "preview"
	Running   = "running"
	Done      = "done"
)

// What can become of an item, beside the success that each action names.
const (
	Refused = "refused"
	// Unanswered means that its service was asked and gave no answer, so it may or may not have been done.
	Unanswered = "unknown"
)

// Intent is the part of every action's request that says how to go about it.
type Intent struct {
	DryRun  bool   `json:"dry_run,omitempty" help:"Say what would happen, and change nothing."`
	Preview string `json:"preview,omitempty" placeholder:"ID" help:"Do exactly what a dry run showed; it prints this. Sending it again shows the same result."`
	Force   bool   `json:"force,omitempty" help:"Also act where a dry run says that this is needed. A message that is too old may then take effect twice."`
	Reason  string `json:"reason,omitempty" help:"Why, for the audit log."`
}

// Request is the request of any action.
type Request interface{ How() Intent }

// How makes a Request of whatever embeds an Intent.
func (i Intent) How() Intent { return i }

// Operation is an operator's action: what it would do, how far it has got, or what it did.
type Operation struct {
	ID     string    `json:"operation"`
	Action string    `json:"action"`
	Actor  string    `json:"actor"`
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at"`
	State  string    `json:"state" enum:"preview running done"`
	DryRun bool      `json:"dry_run"`
	// Preview is the id again, for a preview that has something to confirm.
	Preview string `json:"preview,omitempty"`
	// Total counts its items. Counts has them by outcome, and leaves out those that a running operation has not reached.
	Total  int            `json:"total"`
	Counts map[string]int `json:"counts"`
	// FailedAgain counts the letters that a replay has sent, and that have come back to the parking lot since.
	FailedAgain int64 `json:"failed_again,omitempty"`
	// Items holds the first 200, and up to as many more that were not done.
	Items []Item `json:"items"`
	Report
}

// Report is what an operation has to say beside its items.
type Report struct {
	// Said is for people. Result is for programs, from an action that has an answer of its own.
	Said   []string        `json:"said,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	// UpTo is the highest id among a preview's dead letters.
	UpTo        int64         `json:"up_to,string"`
	Unreachable []Unreachable `json:"unreachable"`
	// Problem says why it stopped short.
	Problem *Problem `json:"problem,omitempty"`
}

// Problem says why an operation stopped short, as an HTTP status and its detail.
type Problem struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

// Err is the Problem as an error, or nil.
func (r Report) Err() error {
	if r.Problem == nil {
		return nil
	}
	return web.Refuse(r.Problem.Status, "%s", r.Problem.Detail)
}

// Reached counts the items that have an outcome.
func (o Operation) Reached() (reached int) {
	for _, count := range o.Counts {
		reached += count
	}
	return reached
}

// NotDone counts the items that were refused, or got no answer.
func (o Operation) NotDone() int { return o.Counts[Refused] + o.Counts[Unanswered] }

// Item is one thing that an operation acts on, such as a dead letter or a job.
type Item struct {
	ID          string `json:"id"`
	AggregateID string `json:"aggregate_id"`
	MessageID   string `json:"message_id"`
	Queue       string `json:"queue"`
	Service     string `json:"service"`
	Kind        string `json:"kind"`
	Destination string `json:"destination,omitempty"`
	// State and Attempts are as the preview saw them. An item that has changed since is refused.
	State    string `json:"state,omitempty"`
	Attempts int64  `json:"attempts"`
	Error    string `json:"error,omitempty"`
	// Unknown means that one of a job's attempts may have had its effect.
	Unknown bool   `json:"unknown"`
	Outcome string `json:"outcome"`
	Note    string `json:"note,omitempty"`
}

// CanBeForced reports whether any of its items is refused only for want of Force.
func (o Operation) CanBeForced() bool {
	return slices.ContainsFunc(o.Items, func(i Item) bool { return i.Outcome == Refused && strings.Contains(i.Note, "force it") })
}
