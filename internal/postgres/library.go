package postgres

import (
	jobs "example.com/orderflow/db/migrations/jobs"
	messaging "example.com/orderflow/db/migrations/messaging"
	workflow "example.com/orderflow/db/migrations/workflow"
)

// The owners of the library's migrations.
const (
	MessagingHistory = "messaging"
	JobsHistory      = "messaging_jobs"
	WorkflowsHistory = "messaging_workflows"
)

// LibraryHistories lists the migrations of the library's own tables, in the order in which they run.
func LibraryHistories() []History {
	return []History{
		{Owner: MessagingHistory, Files: messaging.Files},
		{Owner: JobsHistory, Files: jobs.Files},
		{Owner: WorkflowsHistory, Files: workflow.Files},
	}
}
