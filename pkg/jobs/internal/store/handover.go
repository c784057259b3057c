package store

import (
	"time"

	"github.com/jackc/pgx/v5"
)

// AddAndClaim returns that query as a statement to hold back. It sets claimed when it has run.
func AddAndClaim(row AddParams, lease time.Duration, claimed *bool) *pgx.QueuedQuery {
	statement := &pgx.QueuedQuery{SQL: addAndClaim, Arguments: []any{
		row.ID, row.Kind, row.Key, row.Destination, row.Args, row.AggregateID,
		row.CorrelationID, row.CausationID, row.Traceparent, row.Tracestate, row.Headers, lease,
	}}
	statement.QueryRow(func(answer pgx.Row) error { return answer.Scan(claimed) })
	return statement
}

// FirstAttempt is the job as a claim would return it.
func (row AddParams) FirstAttempt() ClaimRow {
	job := ClaimRow{
		ID: row.ID, Destination: row.Destination, Args: row.Args, Attempts: 1, AggregateID: row.AggregateID,
		CorrelationID: row.CorrelationID, CausationID: row.CausationID, Traceparent: row.Traceparent, Tracestate: row.Tracestate, Headers: row.Headers,
	}
	if row.Key != "" {
		job.Key = &row.Key
	}
	return job
}
