package postgres

import (
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// FailedRows follows pgx in reporting an error when the result is read.
type FailedRows struct{ Cause error }

// Close is as in pgx.
func (r FailedRows) Close() {}

// Next is as in pgx.
func (r FailedRows) Next() bool { return false }

// Err is as in pgx.
func (r FailedRows) Err() error { return r.Cause }

// Scan is as in pgx.
func (r FailedRows) Scan(...any) error { return r.Cause }

// Values is as in pgx.
func (r FailedRows) Values() ([]any, error) { return nil, r.Cause }

// RawValues is as in pgx.
func (r FailedRows) RawValues() [][]byte { return nil }

// CommandTag is as in pgx.
func (r FailedRows) CommandTag() pgconn.CommandTag { return pgconn.CommandTag{} }

// FieldDescriptions is as in pgx.
func (r FailedRows) FieldDescriptions() []pgconn.FieldDescription { return nil }

// Conn is as in pgx.
func (r FailedRows) Conn() *pgx.Conn { return nil }

// TypeMap is as in pgx.
func (r FailedRows) TypeMap() *pgtype.Map { return nil }

// FailedBatch does the same for a batch.
type FailedBatch struct{ Cause error }

// Exec is as in pgx.
func (b FailedBatch) Exec() (pgconn.CommandTag, error) { return pgconn.CommandTag{}, b.Cause }

// Query is as in pgx.
func (b FailedBatch) Query() (pgx.Rows, error) { return FailedRows(b), b.Cause }

// QueryRow is as in pgx.
func (b FailedBatch) QueryRow() pgx.Row { return FailedRows(b) }

// Close is as in pgx.
func (b FailedBatch) Close() error { return b.Cause }

// Tx is as in pgx.
func (b FailedBatch) Tx() pgx.Tx { return nil }
