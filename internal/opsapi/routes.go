package opsapi

import (
	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/pkg/web"
)

// API lists the routes. Ops, its console, orderctl and api/ops.yaml all follow from it.
var API endpoint.Table

type (
	none = endpoint.None
	id   = adminapi.ID
)

// The routes that only look.
var (
	GetAttention   = endpoint.Get[none, Attention](&API, "/api/attention", "List all that needs a person, worst first.")
	GetStatus      = endpoint.Get[none, Status](&API, "/api/status", "Report backlogs, queue depths and dead letters.")
	GetTrace       = endpoint.Get[id, Trace](&API, "/api/trace", "Follow a message, an aggregate, a correlation id or a workflow's alias.")
	ListAudit      = endpoint.Get[AuditFilter, web.Page[AuditEntry]](&API, "/api/audit", "Read the audit log, newest first.")
	ListOperations = endpoint.Get[none, web.Page[Operation]](&API, "/api/operations", "List the running and the latest operations, without their items.")
	ShowOperation  = endpoint.Get[id, Operation](&API, "/api/operations/{id}", "Read an operation as it stands.")
	ListLetters    = endpoint.Get[LetterQuery, LetterList](&API, "/api/dead-letters", "List the parking lot, newest first.")
	ListGroups     = endpoint.Get[endpoint.Page, GroupList](&API, "/api/dead-letter-groups", "Count the parked letters by cause, largest group first.")
	ShowLetter     = endpoint.Get[id, LetterDetail](&API, "/api/dead-letters/{id}", "Read one with personal data masked.")
	ListRestores   = endpoint.Get[none, RestoreList](&API, "/api/restores", "List the databases that have gone back in time and are not mended yet.")
	ListStuck      = endpoint.Get[StuckQuery, StuckList](&API, "/api/stuck", "List parked outbox rows and jobs. The default limit here is 200.")
	ListJobs       = endpoint.Get[JobFilter, JobList](&API, "/api/jobs", "List the jobs that have not ended.")
	ListSchedules  = endpoint.Get[none, ScheduleList](&API, "/api/schedules", "List the schedules.")
	ListHeld       = endpoint.Get[endpoint.Page, HeldList](&API, "/api/held", "List the aggregates whose events ordered subscribers hold.")
	ListWorkflows  = endpoint.Get[adminapi.WorkflowFilter, WorkflowList](&API, "/api/workflows", "List each service's workflows, newest first.")
	ShowWorkflow   = endpoint.Get[WorkflowID, adminapi.WorkflowDetail](&API, "/api/workflows/show", "Read a workflow's history and what it waits for.")
	ListUnclaimed  = endpoint.Get[none, UnclaimedList](&API, "/api/unclaimed", "List the queues and bindings that no running service claims.")
)

// The routes that are audited, and have no preview.
var (
	RevealLetter = endpoint.Post[Why, LetterDetail](&API, "/api/dead-letters/{id}/reveal", "Read one whole.")
	RetryOne     = endpoint.Post[Why, none](&API, "/api/stuck/{id}/retry", "Give one parked outbox row or job another go.")
)

// The actions. Each is an operation, and has a page of the console at the same path without /api.
var (
	ReplayLetters   = endpoint.Act[Selection, Operation](&API, "/api/dead-letters/replay", "Send letters back to the queue they died in.")
	DiscardLetters  = endpoint.Act[Selection, Operation](&API, "/api/dead-letters/discard", "Give letters up.")
	RunPass         = endpoint.Act[Reconcile, Reconciled](&API, "/api/reconcile", "Find and mend gaps now.")
	ResendEvents    = endpoint.Act[Resend, Resent](&API, "/api/resend", "Send retained events to one queue.")
	Refill          = endpoint.Act[Decision, Reconciled](&API, "/api/restores/refill", "Agree to send a restored subscriber what it has forgotten.")
	Dismiss         = endpoint.Act[Decision, Restore](&API, "/api/restores/dismiss", "Close a restore, and give up the events that wait for a refill.")
	RetryStuck      = endpoint.Act[StuckSelection, Operation](&API, "/api/stuck/retry", "Give parked outbox rows and jobs another go.")
	DiscardStuck    = endpoint.Act[StuckSelection, Operation](&API, "/api/stuck/discard", "Give them up for good.")
	RunJobsNow      = endpoint.Act[JobSelection, Operation](&API, "/api/jobs/run-now", "Make jobs due.")
	CancelJobs      = endpoint.Act[JobSelection, Operation](&API, "/api/jobs/cancel", "End jobs that are not running.")
	AbortJobs       = endpoint.Act[JobSelection, Operation](&API, "/api/jobs/abort", "Stop running jobs, and park them.")
	PauseJobs       = endpoint.Act[KindSelection, Operation](&API, "/api/jobs/pause", "Keep a kind's jobs from starting.")
	ResumeJobs      = endpoint.Act[KindSelection, Operation](&API, "/api/jobs/resume", "End such a pause.")
	SkipGaps        = endpoint.Act[Skip, Held](&API, "/api/held/skip", "Give up on the events that an aggregate waits for.")
	ActOnWorkflow   = endpoint.Act[Act, Operation](&API, "/api/workflows/act", "Take one of a workflow's actions.")
	ErasePerson     = endpoint.Act[Erase, Erased](&API, "/api/erase", "Remove one person's data from every service.")
	RemoveUnclaimed = endpoint.Act[Remove, Unclaimed](&API, "/api/unclaimed/remove", "Remove what is unclaimed of one queue.")
)
