package opsapi

import (
	"fmt"
	"time"
)

// Reconcile asks for one pass now. Grace, a duration such as "5s", overrides RECONCILE_GRACE.
type Reconcile struct {
	Grace string `json:"grace,omitempty" placeholder:"30s" help:"How old an event must be to count as missing. Default: RECONCILE_GRACE."`
	Intent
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
	// Complete means that every queue whose inbox ops can ask was looked at. Only then does Gaps count all that are missing.
	Complete bool `json:"complete"`
	// Failed means that some of Skipped is more than events which are still on their way.
	Failed   bool      `json:"failed"`
	Restores []Restore `json:"restores,omitempty"`
}

// Resend asks for retained events to go to one queue: those of one aggregate, or from a span of time.
type Resend struct {
	Queue       string    `json:"queue,omitempty" help:"The one queue to send to."`
	AggregateID string    `json:"aggregate_id,omitempty" name:"aggregate" aliases:"order" placeholder:"ID" help:"Only one aggregate's events."`
	From        time.Time `json:"from,omitzero" help:"Only events from this time: 2026-01-31T09:00:00Z, or 2h for two hours ago."`
	To          time.Time `json:"to,omitzero" help:"Only events up to this time."`
	State       bool      `json:"state,omitempty" help:"Each aggregate's current state in place of its events, however old it is."`
	All         bool      `json:"all,omitempty" help:"Every event that the outbox still holds."`
	Patterns    []string  `json:"patterns,omitempty" name:"pattern" placeholder:"order.created" help:"Only these types, for a queue that no service lists."`
	Intent
}

// Resent counts the events sent, and those left out as too old to be deduplicated.
type Resent struct {
	DryRun bool `json:"dry_run"`
	Sent   int  `json:"sent"`
	TooOld int  `json:"too_old"`
	// Unfiltered means that the queue's bindings are unknown, so events of every type count.
	Unfiltered bool `json:"unfiltered,omitempty"`
}

// Lines says it for people.
func (r Resent) Lines(queue string) []string {
	lines := []string{fmt.Sprintf("%d sent to %s.", r.Sent, queue)}
	if r.DryRun {
		lines[0] = fmt.Sprintf("Dry run: %d would be sent to %s.", r.Sent, queue)
	}
	if r.TooOld > 0 {
		lines = append(lines, fmt.Sprintf("%d left out as too old for the inbox to recognize; --force sends them too.", r.TooOld))
	}
	if r.Unfiltered {
		lines = append(lines, "Ops cannot see what this queue is bound to, so that is events of every type. --pattern narrows them.")
	}
	return lines
}

// Text sums a pass up. It says how many are missing only if everything was looked at.
func (r Reconciled) Text() string {
	switch {
	case r.Complete:
		return fmt.Sprintf("%d new events checked, %d missing, %d sent again.", r.Checked, r.Gaps, r.Resent)
	case r.Gaps > 0:
		return fmt.Sprintf("%d new events checked, at least %d missing, %d sent again. Not everything was looked at:",
			r.Checked, r.Gaps, r.Resent)
	}
	return fmt.Sprintf("%d new events checked. Whether any are missing is unknown, as not everything was looked at:", r.Checked)
}
