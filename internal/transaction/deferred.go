package transaction

import (
	"cmp"
	"context"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/orderflow/internal/postgres"
)

// unknownCount is a command tag whose RowsAffected is -1. pgx reads only digits there, and these are -1 as
// an unsigned number.
const unknownCount = "DEFERRED 18446744073709551615"

// Observer is told a deferred statement's result when that arrives, and returns the error that stands.
type Observer func(pgconn.CommandTag, error) error

// Defer holds a statement back, and answers that the number of rows is unknown. A statement that sqlc
// generated to return that number is sent at once instead, if the connection is free. The observer may be nil.
func (l *Loan) Defer(ctx context.Context, sql string, args []any, observe Observer) (pgconn.CommandTag, error) {
	var tag pgconn.CommandTag
	statement := &pgx.QueuedQuery{SQL: sql, Arguments: args, Fn: func(results pgx.BatchResults) (err error) {
		if tag, err = results.Exec(); observe != nil {
			return observe(tag, err)
		}
		return err
	}}
	if err := l.holdBack(statement); err != nil {
		return pgconn.CommandTag{}, err
	}
	if !wantsCount(sql) || l.enter() != nil {
		return pgconn.NewCommandTag(unknownCount), nil
	}
	defer l.leave()
	if l.tx.rowsAreOpen() {
		return pgconn.NewCommandTag(unknownCount), nil
	}
	err := l.tx.flush(l.within(ctx))
	return tag, err
}

func (l *Loan) holdBack(statement *pgx.QueuedQuery) error {
	l.tx.queueing.Lock()
	defer l.tx.queueing.Unlock()
	if l.Ended() {
		return ErrFinished
	}
	l.tx.queued = append(l.tx.queued, statement)
	return nil
}

// wantsCount reads the comment that sqlc leaves at the top of each query.
func wantsCount(sql string) bool {
	firstLine, _, _ := strings.Cut(sql, "\n")
	return strings.HasSuffix(firstLine, ":execrows") || strings.HasSuffix(firstLine, ":execresult")
}

// Eager is a loan for the library's own statements, in as few round trips as can be: Exec is deferred, and
// Query travels with whatever is held back. A user's query cannot do that, since it may need a table that
// a held-back statement is about to create.
type Eager struct{ *Loan }

// Exec is deferred.
func (e Eager) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	for i, argument := range args {
		if ids, ok := argument.([]uuid.UUID); ok {
			args[i] = plainIDs(ids)
		}
	}
	return e.Defer(ctx, sql, args, nil)
}

// Query reports the failure of a held-back statement as its own.
func (e Eager) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	if err := e.enter(); err != nil {
		return failedRows{err}, err
	}
	defer e.leave()
	if err := cmp.Or(e.tx.connect(ctx), e.tx.usable()); err != nil {
		return failedRows{err}, err
	}

	batch := e.tx.takeQueued()
	heldBack := batch.Len()
	batch.Queue(sql, args...)
	results := e.tx.conn.SendBatch(ctx, batch)
	for range heldBack {
		_, _ = results.Exec() // the results keep the first error
	}
	return postgres.LastRows(results)
}
