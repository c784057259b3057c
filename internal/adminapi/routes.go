package adminapi

import (
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/pkg/web"
)

// API lists the routes. A service serves those of an outbox, of jobs and of workflows only if it has them.
var API endpoint.Table

type none = endpoint.None

// The routes of every bus.
var (
	GetStatus    = endpoint.Get[none, Status](&API, "/messaging/status", "Describe the outbox and the subscriptions.")
	GetHeadline  = endpoint.Get[ID, Headline](&API, "/messaging/headline", "Say how one of the service's aggregates stands.")
	SearchInbox  = endpoint.Post[InboxSearch, []InboxRow](&API, "/messaging/inbox/search", "Read the inbox rows of some messages.")
	ListInbox    = endpoint.Get[InboxSpan, []InboxRow](&API, "/messaging/inbox", "Read 1000 of one queue's inbox rows, in the order of their ids.")
	NoteDiscards = endpoint.Post[Discards, none](&API, "/messaging/inbox/discards", "Record that an operator has given messages up.")
	Bookmarking  = endpoint.Post[MoveBookmark, Bookmark](&API, "/messaging/bookmark", "Count the bookmark up, unless the database has gone back in time.")
	ListHeld     = endpoint.Get[HeldFilter, web.Page[Held]](&API, "/messaging/held", "List the aggregates whose events an ordered queue holds.")
	SkipGap      = endpoint.Act[Skip, none](&API, "/messaging/held/skip", "Give up on the numbers that an aggregate waits for.")
	FindSubject  = endpoint.Act[Subject, Holdings](&API, "/messaging/erasure/find", "List a person's aggregates, and the fields that are personal.")
	EraseSubject = endpoint.Act[Erase, Erased](&API, "/messaging/erasure", "Erase a person from a batch of aggregates.")
	CollectLog   = endpoint.Post[CollectAudit, []AuditEntry](&API, "/messaging/audit/collect", "Delete the audit entries that ops has stored, and return the next.")
)

// The routes of an outbox.
var (
	FindOutbox    = endpoint.Get[ID, []OutboxRow](&API, "/messaging/outbox", "Find up to 1000 events by message, aggregate or correlation id.")
	ListPublished = endpoint.Get[Span, []OutboxRow](&API, "/messaging/outbox/published", "Read the 1000 events after the seq given as the cursor.")
	ListParked    = endpoint.Get[Position, []OutboxRow](&API, "/messaging/outbox/parked", "Read the parked rows after the position given as the cursor.")
	RetryParked   = endpoint.Act[ID, none](&API, "/messaging/outbox/parked/{id}/retry", "Have the relay try a parked row again.")
	DiscardParked = endpoint.Act[ID, none](&API, "/messaging/outbox/parked/{id}/discard", "Delete a parked row.")
	ResendEvents  = endpoint.Act[Resend, Resent](&API, "/messaging/outbox/resend", "Send published events to one queue again.")
	FindKnown     = endpoint.Post[MessageIDs, MessageIDs](&API, "/messaging/outbox/known", "Say which of the messages the outbox holds.")
	KeepEvents    = endpoint.Post[Keep, none](&API, "/messaging/outbox/keep", "Hold back the pruning of recent events.")
	SendStates    = endpoint.Act[SendState, StateSent](&API, "/messaging/state", "Send the current state of a batch of aggregates to one queue.")
)

// The routes of jobs.
var (
	CountJobs       = endpoint.Get[none, JobsStatus](&API, "/jobs/status", "Count the jobs that have not ended, and list the pauses and the schedules.")
	SearchJobs      = endpoint.Post[IDs, []Job](&API, "/jobs/search", "Find the jobs that have one of the ids as their own, their aggregate's or their cause's.")
	ListJobs        = endpoint.Act[JobFilter, JobList](&API, "/jobs/list", "List the jobs that have not ended.")
	ListStuckJobs   = endpoint.Get[endpoint.Page, web.Page[Job]](&API, "/jobs/stuck", "List the jobs that wait for a person.")
	RetryJob        = endpoint.Act[ID, none](&API, "/jobs/stuck/{id}/retry", "Give a stuck job its attempts and its time afresh.")
	DiscardJob      = endpoint.Act[ID, none](&API, "/jobs/stuck/{id}/discard", "End a stuck job.")
	RunJobNow       = endpoint.Act[ID, none](&API, "/jobs/{id}/run-now", "Make a job due.")
	CancelJob       = endpoint.Act[ID, none](&API, "/jobs/{id}/cancel", "End a job that is not running.")
	TryCancelling   = endpoint.Act[ID, none](&API, "/jobs/{id}/cancel/check", "Say whether its service would allow that, and change nothing.")
	AbortJob        = endpoint.Act[ID, none](&API, "/jobs/{id}/abort", "Stop a job that is running, and park it.")
	FindDestination = endpoint.Act[Destination, Destinations](&API, "/jobs/destination", "Say whether a kind's jobs have had a destination.")
	PauseJobs       = endpoint.Act[Pause, none](&API, "/jobs/pause", "Keep a kind's jobs from starting, for one destination or for all.")
	ResumeJobs      = endpoint.Act[Pause, none](&API, "/jobs/resume", "End such a pause.")
)

// The routes of workflows.
var (
	ListWorkflows   = endpoint.Get[WorkflowFilter, web.Page[Workflow]](&API, "/workflows/list", "List workflows, newest first.")
	FindDescendants = endpoint.Act[Holdings, IDs](&API, "/workflows/descendants", "List all that the workflows of some aggregates have started.")
	CountWorkflows  = endpoint.Get[none, []WorkflowCount](&API, "/workflows/counts", "Count those that have not finished, by kind and state.")
	SearchWorkflows = endpoint.Post[IDs, []WorkflowDetail](&API, "/workflows/search", "Find the workflows, of any kind, that have one of the ids or aliases.")
	ActOnWorkflow   = endpoint.Act[WorkflowAct, WorkflowDetail](&API, "/workflows/act", "Take one of a workflow's actions.")
)

// ID names one thing.
type ID struct {
	ID string `json:"-" query:"id" arg:"" help:"Its id."`
}

// UUID is one that nothing has, if the id is not a UUID.
func (i ID) UUID() uuid.UUID {
	parsed, _ := uuid.Parse(i.ID)
	return parsed
}

// IDs names several.
type IDs struct {
	IDs []string `json:"ids"`
}

// Position is the last row already seen.
type Position struct {
	Cursor int64 `json:"cursor"`
}

// Span narrows a reading of an outbox. A zero field matches all.
type Span struct {
	Position
	AggregateID string    `json:"aggregate_id"`
	From        time.Time `json:"from"`
	To          time.Time `json:"to"`
}

// Has reports whether the event is in the span.
func (s Span) Has(e OutboxRow) bool {
	rightAggregate := s.AggregateID == "" || e.AggregateID == s.AggregateID
	tooLate := !s.To.IsZero() && e.CreatedAt.After(s.To)
	return rightAggregate && !e.CreatedAt.Before(s.From) && !tooLate
}

// InboxSpan is one queue's rows after a message id.
type InboxSpan struct {
	Queue  string `json:"queue"`
	Cursor string `json:"cursor"`
}

// HeldFilter is one queue's aggregates, or one of them.
type HeldFilter struct {
	Queue       string `json:"queue"`
	AggregateID string `json:"aggregate_id"`
	endpoint.Page
}
