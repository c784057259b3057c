package postgres

import (
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// FailedRows follows pgx in reporting an error when the result is read.
type FailedRows struct{ Cause error }

func (r FailedRows) Close()                                       {}
func (r FailedRows) Next() bool                                   { return false }
func (r FailedRows) Err() error                                   { return r.Cause }
func (r FailedRows) Scan(...any) error                            { return r.Cause }
func (r FailedRows) Values() ([]any, error)                       { return nil, r.Cause }
func (r FailedRows) RawValues() [][]byte                          { return nil }
func (r FailedRows) CommandTag() pgconn.CommandTag                { return pgconn.CommandTag{} }
func (r FailedRows) FieldDescriptions() []pgconn.FieldDescription { return nil }
func (r FailedRows) Conn() *pgx.Conn                              { return nil }
func (r FailedRows) TypeMap() *pgtype.Map                         { return nil }

// FailedBatch does the same for a batch.
type FailedBatch struct{ Cause error }

func (b FailedBatch) Exec() (pgconn.CommandTag, error) { return pgconn.CommandTag{}, b.Cause }
func (b FailedBatch) Query() (pgx.Rows, error)         { return FailedRows(b), b.Cause }
func (b FailedBatch) QueryRow() pgx.Row                { return FailedRows(b) }
func (b FailedBatch) Close() error                     { return b.Cause }
func (b FailedBatch) Tx() pgx.Tx                       { return nil }
