package adminapi

import "time"

// Held is an aggregate whose events an ordered subscriber is holding.
type Held struct {
	Queue       string `json:"queue"`
	AggregateID string `json:"aggregate_id"`
	// WaitsFor is the number of the next event, and FirstHeld the lowest that is held.
	WaitsFor  int64     `json:"waits_for"`
	FirstHeld int64     `json:"first_held"`
	Events    int64     `json:"events"`
	Since     time.Time `json:"since"`
}

// Skip gives up on the numbers From to Through of an aggregate. It does nothing unless From is the next.
type Skip struct {
	Queue       string `json:"queue"`
	AggregateID string `json:"aggregate_id"`
	From        int64  `json:"from"`
	Through     int64  `json:"through"`
}
