package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var errQueued = errors.New("the statement has only been queued")

// Queuing adds the statements that sqlc generates to a batch. A query returns an error in place of its rows, which are
// to be read from the batch.
type Queuing struct{ Batch *pgx.Batch }

// Exec only queues.
func (q Queuing) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	q.Batch.Queue(sql, args...)
	return pgconn.CommandTag{}, nil
}

// Query only queues.
func (q Queuing) Query(_ context.Context, sql string, args ...any) (pgx.Rows, error) {
	q.Batch.Queue(sql, args...)
	return FailedRows{errQueued}, errQueued
}

// QueryRow only queues.
func (q Queuing) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	rows, _ := q.Query(ctx, sql, args...)
	return rows
}

// ReadLast has the rows of the batch's last query read into rows, when they arrive.
func ReadLast[Row any](batch *pgx.Batch, rows *[]Row) {
	batch.QueuedQueries[batch.Len()-1].Query(func(answer pgx.Rows) (err error) {
		*rows, err = pgx.CollectRows(answer, pgx.RowToStructByPos[Row])
		return err
	})
}
