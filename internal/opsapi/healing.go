package opsapi

import (
	"fmt"
	"time"
)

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
	// Complete means that everything was looked at. Only then does Gaps count all that are missing.
	Complete bool `json:"complete"`
	// Failed means that some of Skipped is more than events which are still on their way.
	Failed   bool      `json:"failed"`
	Restores []Restore `json:"restores,omitempty"`
}

// Resend asks for retained events to go to one queue: those of one aggregate, or from a span of time.
type Resend struct {
	Queue       string    `json:"queue"`
	AggregateID string    `json:"aggregate_id,omitempty"`
	From        time.Time `json:"from,omitzero"`
	To          time.Time `json:"to,omitzero"`
	// State sends each aggregate's current state in place of its events.
	State  bool   `json:"state,omitempty"`
	All    bool   `json:"all,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"`
	Force  bool   `json:"force,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Resent counts the events sent, and those left out as too old to be deduplicated.
type Resent struct {
	DryRun bool `json:"dry_run"`
	Sent   int  `json:"sent"`
	TooOld int  `json:"too_old"`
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
