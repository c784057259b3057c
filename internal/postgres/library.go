package postgres

import (
	jobs "example.com/orderflow/db/migrations/jobs"
	messaging "example.com/orderflow/db/migrations/messaging"
	workflow "example.com/orderflow/db/migrations/workflow"
)

// LibraryHistories lists the migrations of the library's own tables, in the order in which they run.
func LibraryHistories() []History {
	return []History{
		{Owner: "messaging", Files: messaging.Files},
		{Owner: "messaging_jobs", Files: jobs.Files},
		{Owner: "messaging_workflows", Files: workflow.Files},
	}
}
