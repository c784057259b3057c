package adminapi

import "time"

// Place is where a queue's consumers have got to, by the times at which events were written. A queue is first in,
// first out, so an event that was sent before Received has left it, and one sent before HoldsFrom is in nobody's hands.
type Place struct {
	Received time.Time `json:"received"`
	// HoldsFrom is absent while no replica holds anything.
	HoldsFrom *time.Time `json:"holds_from,omitempty"`
}

// MoveBookmark asks a service to count its bookmark up, unless it is lower than Expected and Accept is not set.
type MoveBookmark struct {
	Expected int64 `json:"expected"`
	Accept   bool  `json:"accept,omitempty"`
}

// Bookmark is a number in a service's database, by which ops notices that the database has gone back in time.
type Bookmark struct {
	Number int64 `json:"number"`
	// Behind means that it was not moved. At and Head then say when it last was, and how far the outbox had got.
	Behind bool      `json:"behind,omitempty"`
	At     time.Time `json:"at,omitzero"`
	Head   int64     `json:"head,omitempty"`
}

// Keep asks a producer not to prune what it has published since From.
type Keep struct {
	From time.Time `json:"from"`
}

// Discards tells a subscriber of messages that an operator has given up.
type Discards struct {
	Queue    string    `json:"queue"`
	Messages []Discard `json:"messages"`
}

// Discard is one of them.
type Discard struct {
	MessageID   string    `json:"message_id"`
	Type        string    `json:"type"`
	AggregateID string    `json:"aggregate_id"`
	At          time.Time `json:"at"`
	By          string    `json:"by"`
}

// MessageIDs is a list of them, as a request or an answer.
type MessageIDs struct {
	MessageIDs []string `json:"message_ids"`
}

// SendState asks a producer to send the current state of a batch of aggregates to one queue.
type SendState struct {
	Queue string `json:"queue"`
	// Patterns are the queue's on the producer's exchange. A state whose type matches none is left out.
	Patterns []string `json:"patterns"`
	// After is the Next of the batch before. AggregateID, if set, asks for that one alone.
	After       string `json:"after,omitempty"`
	AggregateID string `json:"aggregate_id,omitempty"`
	Limit       int    `json:"limit"`
	DryRun      bool   `json:"dry_run,omitempty"`
}

// StateSent lists the ids under which the states went. Next is empty at the end.
type StateSent struct {
	Sent []string `json:"sent"`
	Next string   `json:"next,omitempty"`
}
