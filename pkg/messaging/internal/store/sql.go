package store

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"
)

// OverSQL lets the queries that return one row run in a database/sql transaction. No others can.
func OverSQL(tx *sql.Tx) DBTX { return overSQL{tx: tx} }

type overSQL struct {
	DBTX
	tx *sql.Tx
}

func (o overSQL) QueryRow(ctx context.Context, query string, args ...any) pgx.Row {
	return o.tx.QueryRowContext(ctx, query, args...)
}
