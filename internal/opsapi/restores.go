package opsapi

import (
	"fmt"
	"time"
)

// Restore is a service's database that has gone back in time.
type Restore struct {
	Service    string    `json:"service"`
	NoticedAt  time.Time `json:"noticed_at"`
	WentBackTo time.Time `json:"went_back_to"`
	// Checked means that the figures below are whole.
	Checked bool `json:"checked"`
	// Missing counts the events that it has forgotten as a subscriber. With AsksFirst, they wait for an operator.
	Missing   int64 `json:"missing"`
	AsksFirst bool  `json:"asks_first"`
	// BeyondOutbox means that it may also lack events that have been pruned, which Missing cannot count.
	BeyondOutbox bool `json:"beyond_outbox"`
	// Forgotten lists aggregates of which subscribers have events that it has forgotten as a publisher.
	Forgotten      []string `json:"forgotten"`
	ForgottenTotal int      `json:"forgotten_total"`
}

const briefList = 200

// Brief cuts the list of aggregates.
func (r Restore) Brief() Restore {
	r.Forgotten = r.Forgotten[:min(len(r.Forgotten), briefList)]
	return r
}

// Mended reports that nothing is left to find, to send or to decide.
func (r Restore) Mended() bool {
	return r.Checked && r.Missing == 0 && r.ForgottenTotal == 0 && !r.BeyondOutbox
}

// Text says how it stands.
func (r Restore) Text() string {
	text := fmt.Sprintf("the database of %s has gone back to %s", r.Service, r.WentBackTo.UTC().Format(time.RFC3339))
	if r.WentBackTo.Unix() == 0 {
		text = fmt.Sprintf("the database of %s has gone back to an unknown time", r.Service)
	}
	switch {
	case r.AsksFirst:
		text += fmt.Sprintf("; it lacks %d events, which wait for an operator to refill or dismiss it", r.Missing)
	case r.Missing > 0:
		text += fmt.Sprintf("; it lacks %d events, which are being sent again", r.Missing)
	}
	if r.BeyondOutbox {
		text += "; it may lack events that no outbox has any more, so rebuild it and then dismiss this"
	}
	if r.ForgottenTotal > 0 {
		text += fmt.Sprintf("; it has forgotten events that it published about %d aggregates", r.ForgottenTotal)
	}
	if !r.Checked {
		text += "; it is still being checked"
	}
	return text
}

// Decision asks for a restored service to be refilled, or for its restore to be dismissed.
type Decision struct {
	Service string `json:"service,omitempty" arg:"" optional:"" help:"The restored service."`
	Intent
}
