package adminapi

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// The states of a job.
const (
	JobWaiting   = "waiting"
	JobRunning   = "running"
	JobPaused    = "paused"
	JobParked    = "parked"
	JobDone      = "done"
	JobCancelled = "cancelled"
	JobDiscarded = "discarded"
)

// JobsStatus is one service's jobs, in numbers.
type JobsStatus struct {
	Kinds  []JobKind `json:"kinds"`
	Pauses []Pause   `json:"pauses"`
}

// JobKind counts one kind's unfinished jobs, up to 10,000 of each standing. Timers that are not yet due are left out.
type JobKind struct {
	Kind string `json:"kind"`
	// Known is false if no running replica handles the kind.
	Known    bool  `json:"known"`
	Due      int64 `json:"due"`
	Retrying int64 `json:"retrying"`
	Paused   int64 `json:"paused"`
	Parked   int64 `json:"parked"`
	// Unknown counts those of the above with an attempt whose outcome is unknown.
	Unknown          int64   `json:"unknown"`
	OldestDueSeconds float64 `json:"oldest_due_seconds"`
}

// Pause is a destination that is down.
type Pause struct {
	Destination string    `json:"destination"`
	Reason      string    `json:"reason"`
	Since       time.Time `json:"since"`
}

// JobSearch asks for the jobs that have one of the ids as their own, their aggregate's or their cause's.
type JobSearch struct {
	IDs []string `json:"ids"`
}

// Job is a job without its key and arguments.
type Job struct {
	ID          string `json:"id"`
	Kind        string `json:"kind"`
	Destination string `json:"destination"`
	State       string `json:"state"`
	Attempts    int32  `json:"attempts"`
	Unknown     bool   `json:"unknown"`
	// Orphaned means that no running replica handles its kind.
	Orphaned      bool       `json:"orphaned"`
	Error         string     `json:"error"`
	AggregateID   string     `json:"aggregate_id"`
	CorrelationID string     `json:"correlation_id"`
	CausationID   string     `json:"causation_id"`
	CreatedAt     time.Time  `json:"created_at"`
	FirstDueAt    time.Time  `json:"first_due_at"`
	DueAt         time.Time  `json:"due_at"`
	EndedAt       *time.Time `json:"ended_at,omitempty"`
	// Ledger holds the last 20 attempts, in a search only.
	Ledger []JobAttempt `json:"ledger,omitempty"`
}

// JobAttempt is a row of the ledger.
type JobAttempt struct {
	Number     int32      `json:"number"`
	StartedAt  time.Time  `json:"started_at"`
	FinishedAt *time.Time `json:"finished_at,omitempty"`
	Outcome    string     `json:"outcome"`
	Error      string     `json:"error"`
}

// Jobs is a runner's part in the API. It never shows a job's key or arguments.
type Jobs interface {
	Status(context.Context) (JobsStatus, error)
	// Search finds the jobs that have one of the ids as their own, their aggregate's or their cause's.
	Search(ctx context.Context, ids []string) ([]Job, error)
	ListStuck(ctx context.Context, after uuid.UUID, limit int32) ([]Job, error)
	Retry(context.Context, uuid.UUID) (changed int64, err error)
	Discard(context.Context, uuid.UUID) (changed int64, err error)
}
