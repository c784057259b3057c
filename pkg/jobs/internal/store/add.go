// Package store is the SQL of the jobs' tables. All but this file is written by sqlc.
package store

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"
)

// AddAtOnce is Add for a caller who wants to know whether it added a row.
func AddAtOnce(ctx context.Context, tx DBTX, row AddParams) (added bool, err error) {
	counting := &countingTx{DBTX: tx}
	err = New(counting).Add(ctx, row)
	return counting.rows > 0, err
}

type countingTx struct {
	DBTX
	rows int64
}

func (c *countingTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	tag, err := c.DBTX.Exec(ctx, sql, args...)
	c.rows = tag.RowsAffected()
	return tag, err
}
