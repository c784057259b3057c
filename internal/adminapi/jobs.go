package adminapi

import (
	"time"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/pkg/web"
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

// A list of jobs divides those that are waiting into three: these two, and JobWaiting for the rest.
const (
	JobTimed    = "timed"
	JobRetrying = "retrying"
)

// JobsStatus is one service's jobs, in numbers.
type JobsStatus struct {
	Kinds     []JobKind  `json:"kinds"`
	Pauses    []Pause    `json:"pauses"`
	Schedules []Schedule `json:"schedules,omitempty"`
}

// JobKind counts one kind's unfinished jobs, up to 10,000 of each standing. Timers that are not yet due are left out.
type JobKind struct {
	Kind string `json:"kind"`
	// Known is false if no running replica handles the kind.
	Known bool  `json:"known"`
	Due   int64 `json:"due"`
	// Queued jobs are due, and wait for a limit.
	Queued   int64 `json:"queued"`
	Retrying int64 `json:"retrying"`
	Paused   int64 `json:"paused"`
	Parked   int64 `json:"parked"`
	// Unknown counts those of the above with an attempt whose outcome is unknown.
	Unknown          int64   `json:"unknown"`
	OldestDueSeconds float64 `json:"oldest_due_seconds"`
	// Failing is set if any job has kept failing for FailingFor.
	Failing *Trouble `json:"failing,omitempty"`
	// Stuck is set if any is parked, or has been asked to wait for longer than its kind allows.
	Stuck *Trouble `json:"stuck,omitempty"`
}

// FailingFor is how long a job may keep failing before it needs a person.
const FailingFor = 2 * time.Minute

// Trouble is some jobs of one kind, with the last error of the oldest.
type Trouble struct {
	Jobs  int64     `json:"jobs"`
	Since time.Time `json:"since"`
	Error string    `json:"error"`
}

// Pause is a destination that is down, or else something that an operator has paused. That has a Kind and says By whom, and
// its Destination is empty if the whole kind is paused.
type Pause struct {
	Kind        string    `json:"kind,omitempty"`
	Destination string    `json:"destination"`
	By          string    `json:"by,omitempty"`
	Reason      string    `json:"reason"`
	Since       time.Time `json:"since"`
	// Kinds has those whose jobs wait for a destination that is down.
	Kinds []string `json:"kinds,omitempty"`
	// Jobs counts those that wait for it, up to 10,000.
	Jobs int64 `json:"jobs,omitempty"`
}

// Schedule is one schedule, as the database has it.
type Schedule struct {
	Name    string    `json:"name"`
	Spec    string    `json:"spec"`
	NextDue time.Time `json:"next_due"`
	// LateSeconds is how long the oldest due time has waited for its job to be added, or for earlier jobs to end.
	LateSeconds float64 `json:"late_seconds"`
	// Removed means that no running replica declares it.
	Removed   bool   `json:"removed"`
	LastJob   string `json:"last_job,omitempty"`
	LastState string `json:"last_state,omitempty"`
	// LastRun is when that job was due.
	LastRun *time.Time `json:"last_run,omitempty"`
	// Waiting counts the jobs that wait for earlier ones.
	Waiting int64 `json:"waiting"`
}

// JobFilter picks jobs that have not ended. A field that is empty matches all. Letter case does not matter.
type JobFilter struct {
	Kind        string            `json:"kind,omitempty"`
	State       string            `json:"state,omitempty"`
	Destination string            `json:"destination,omitempty"`
	Key         string            `json:"key,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
	endpoint.Page
}

// JobList is a page of jobs, with how many match in all.
type JobList struct {
	web.Page[Job]
	Total int64 `json:"total"`
}

// Job is a job without its key and arguments.
type Job struct {
	ID          string `json:"id"`
	Kind        string `json:"kind"`
	Destination string `json:"destination"`
	State       string `json:"state"`
	Attempts    int32  `json:"attempts"`
	Unknown     bool   `json:"unknown"`
	Priority    int32  `json:"priority,omitempty"`
	// PausedWhy is set for a job that is paused, and PausedBy if that is not because its destination is down.
	PausedBy  string `json:"paused_by,omitempty"`
	PausedWhy string `json:"paused_why,omitempty"`
	// InReview means that it is parked, and that its workflow's review decides what becomes of it.
	InReview bool `json:"in_review,omitempty"`
	// Label is its JobLabel, in a list of stuck jobs. Done is its kind's Options.Done, in a search.
	Label string `json:"label,omitempty"`
	Done  string `json:"done,omitempty"`
	// PutOff means that it has been asked to wait for longer than its kind allows.
	PutOff bool `json:"put_off,omitempty"`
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

// Destination is a name that an operator has typed.
type Destination struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Destinations has that name as the kind's jobs spell it. If none has it, Found is empty.
type Destinations struct {
	Found   string   `json:"found"`
	Nearest []string `json:"nearest"`
}
