package transaction

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/orderflow/internal/postgres"
)

var errNotInSQL = fmt.Errorf("%w: a database/sql transaction has no batches, COPY or pgx savepoints", errors.ErrUnsupported)

// OverSQL is a transaction of database/sql as a pgx.Tx, as far as statements go. It works with any PostgreSQL driver.
type OverSQL struct {
	pgx.Tx
	SQL *sql.Tx
}

// plain writes as text the arguments that only pgx's own driver would take.
func plain(args []any) []any {
	converted := make([]any, len(args))
	for i, argument := range args {
		converted[i] = argument
		if duration, isInterval := argument.(time.Duration); isInterval {
			converted[i] = fmt.Sprint(duration.Microseconds(), " microseconds")
		} else if list, isArray := argument.([]string); isArray && list != nil {
			text, _ := pgtype.NewMap().Encode(pgtype.TextArrayOID, pgtype.TextFormatCode, list, nil) // any text can be encoded
			converted[i] = string(text)
		}
	}
	return converted
}

// Exec is as in pgx.
func (o OverSQL) Exec(ctx context.Context, query string, args ...any) (pgconn.CommandTag, error) {
	result, err := o.SQL.ExecContext(ctx, query, plain(args)...)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	rows, _ := result.RowsAffected() // some statements have no count
	return pgconn.NewCommandTag(fmt.Sprint("EXEC ", rows)), nil
}

// Query is as in pgx.
func (o OverSQL) Query(ctx context.Context, query string, args ...any) (pgx.Rows, error) {
	rows, err := o.SQL.QueryContext(ctx, query, plain(args)...) //nolint:rowserrcheck,sqlclosecheck // the caller does
	if err != nil {
		return postgres.FailedRows{Cause: err}, err
	}
	return sqlRows{postgres.FailedRows{Cause: errNotInSQL}, rows}, nil
}

// QueryRow is as in pgx.
func (o OverSQL) QueryRow(ctx context.Context, query string, args ...any) pgx.Row {
	return postgres.FirstRow(o.Query(ctx, query, args...))
}

// SendBatch is refused.
func (OverSQL) SendBatch(context.Context, *pgx.Batch) pgx.BatchResults {
	return postgres.FailedBatch{Cause: errNotInSQL}
}

// CopyFrom is refused.
func (OverSQL) CopyFrom(context.Context, pgx.Identifier, []string, pgx.CopyFromSource) (int64, error) {
	return 0, errNotInSQL
}

// Begin is refused.
func (OverSQL) Begin(context.Context) (pgx.Tx, error) { return nil, errNotInSQL }

// Commit is refused.
func (OverSQL) Commit(context.Context) error { return errNotOwner }

// Rollback is refused.
func (OverSQL) Rollback(context.Context) error { return errNotOwner }

type sqlRows struct {
	postgres.FailedRows
	rows *sql.Rows
}

func (r sqlRows) Close()     { _ = r.rows.Close() }
func (r sqlRows) Next() bool { return r.rows.Next() }
func (r sqlRows) Err() error { return r.rows.Err() }

func (r sqlRows) Scan(into ...any) error {
	for i, target := range into {
		if list, isArray := target.(*[]string); isArray {
			into[i] = pgtype.NewMap().SQLScanner(list)
		}
	}
	return r.rows.Scan(into...)
}
