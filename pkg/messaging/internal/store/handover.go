package store

import (
	"time"

	"github.com/jackc/pgx/v5"
)

// EnqueueAndReserve returns that query as a statement to hold back. It sets answer when it has run.
func EnqueueAndReserve(row EnqueueParams, lease time.Duration, answer *EnqueueAndReserveRow) *pgx.QueuedQuery {
	statement := &pgx.QueuedQuery{SQL: enqueueAndReserve, Arguments: []any{
		row.MessageID, row.Exchange, row.Type, row.SchemaVersion, row.AggregateID, row.CorrelationID, row.CausationID,
		row.Traceparent, row.Tracestate, row.Headers, row.Body, lease,
	}}
	statement.QueryRow(func(r pgx.Row) error { return r.Scan(&answer.Reserved, &answer.CreatedAt) })
	return statement
}

// AsClaimed is the row as a claim would return it, but for its position.
func (row EnqueueParams) AsClaimed(createdAt time.Time) ClaimOutboxRow {
	return ClaimOutboxRow{
		MessageID: row.MessageID, Exchange: row.Exchange, Type: row.Type, SchemaVersion: row.SchemaVersion, AggregateID: row.AggregateID,
		CorrelationID: row.CorrelationID, CausationID: row.CausationID, Traceparent: row.Traceparent, Tracestate: row.Tracestate,
		Headers: row.Headers, Body: row.Body, CreatedAt: createdAt,
	}
}
