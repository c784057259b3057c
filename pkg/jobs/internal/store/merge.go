// Package store is the SQL of the jobs' tables. All but this file and handover.go is written by sqlc.
package store

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/orderflow/internal/transaction"
)

// Merging returns queries for Add alone, several of which are sent as one statement.
func Merging(tx DBTX) *Queries { return New(transaction.MergeInto(addMany, tx)) }

// MergingEnds is Merging for EndAttempt.
func MergingEnds(tx DBTX) *Queries { return New(transaction.MergeInto(endAttempts, tx)) }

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
