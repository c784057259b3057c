package postgres

import (
	"cmp"
	"context"

	"example.com/orderflow/internal/postgres/internal/store"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// DB is the DBTX interface that sqlc generates.
type DB = store.DBTX

// SetReadCommitted goes first in a batch that has no BEGIN, and lasts until the batch ends. Claims that skip locked
// rows, and upserts, fail at any stricter level, which a server may have as its default.
const SetReadCommitted = "SET transaction_isolation = 'read committed'"

// ReadCommitted runs each statement as a transaction of its own at that level, in one round trip. Unlike a
// setting of the session, it works behind a pooler. It fits the DBTX interface that sqlc generates.
type ReadCommitted struct {
	Pool *pgxpool.Pool
	// ByIndex plans each statement once, and by its indexes. A plan that was made while a table was small, or for
	// an unknown LIMIT, would otherwise read all of it for as long as it is cached.
	ByIndex bool
}

// PlanByIndex has the rest of its transaction planned as [ReadCommitted.ByIndex] describes.
const PlanByIndex = `SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true),
	set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true)`

func (r ReadCommitted) send(ctx context.Context, sql string, args []any) pgx.BatchResults {
	batch := &pgx.Batch{}
	batch.Queue(SetReadCommitted)
	if r.ByIndex {
		batch.Queue(PlanByIndex)
	}
	settings := batch.Len()
	batch.Queue(sql, args...)
	conn, err := Acquire(ctx, r.Pool)
	if err != nil {
		return FailedBatch{err}
	}
	results := releasing{conn.SendBatch(ctx, batch), conn}
	for range settings {
		_, _ = results.Exec() // the results keep the first error
	}
	return results
}

// Exec is as in pgx.
func (r ReadCommitted) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return LastTag(r.send(ctx, sql, args))
}

// Query is as in pgx.
func (r ReadCommitted) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return LastRows(r.send(ctx, sql, args))
}

// QueryRow is as in pgx.
func (r ReadCommitted) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return LastRow(r.send(ctx, sql, args))
}

// LastTag returns the result of a batch's last statement, and closes the batch.
func LastTag(results pgx.BatchResults) (pgconn.CommandTag, error) {
	tag, err := results.Exec()
	return tag, cmp.Or(err, results.Close())
}

// LastRow returns the first row of a batch's last statement. Scanning it closes the batch.
func LastRow(results pgx.BatchResults) pgx.Row { return FirstRow(LastRows(results)) }

// FirstRow makes the result of Query into that of QueryRow.
func FirstRow(rows pgx.Rows, err error) pgx.Row { return firstRow{rows, err} }

// LastRows returns the rows of a batch's last statement. They close the batch when they end.
func LastRows(results pgx.BatchResults) (pgx.Rows, error) {
	rows, err := results.Query()
	last := &batchRows{Rows: rows, results: results}
	if err != nil {
		last.Close()
	}
	return last, err
}

type batchRows struct {
	pgx.Rows
	results pgx.BatchResults
	closed  bool
	// ended is the error of ending the batch, which may be that of its commit.
	ended error
}

func (r *batchRows) Next() bool {
	if r.Rows.Next() {
		return true
	}
	r.Close()
	return false
}

func (r *batchRows) Close() {
	if !r.closed {
		r.Rows.Close()
		r.closed, r.ended = true, r.results.Close()
	}
}

func (r *batchRows) Err() error {
	if err := r.Rows.Err(); err != nil {
		return err
	}
	return r.ended
}

type firstRow struct {
	rows pgx.Rows
	err  error
}

func (r firstRow) Scan(into ...any) error {
	if r.err != nil {
		return r.err
	}
	_, err := pgx.CollectOneRow(r.rows, func(row pgx.CollectableRow) (struct{}, error) { return struct{}{}, row.Scan(into...) })
	return err
}
