package transaction

import (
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
func (h *Handle) Defer(ctx context.Context, sql string, args []any, observe Observer) (tag pgconn.CommandTag, err error) {
	s := usersStatement(sql, args)
	s.observe = observe
	counts := wantsCount(s.sql)
	if observed := s; counts {
		s.observe = func(answer pgconn.CommandTag, err error) error {
			tag = answer
			return observed.answered(answer, err)
		}
	}
	if err := h.holdBack(s); err != nil {
		return pgconn.CommandTag{}, err
	}
	if !counts || h.enter() != nil {
		return pgconn.NewCommandTag(unknownCount), nil
	}
	defer h.leave()
	if h.tx.rowsAreOpen() {
		return pgconn.NewCommandTag(unknownCount), nil
	}
	err = h.tx.flush(h.within(ctx))
	return tag, err
}

func (h *Handle) holdBack(s statement) error {
	h.tx.queueing.Lock()
	defer h.tx.queueing.Unlock()
	if h.Ended() {
		return ErrFinished
	}
	h.tx.queued = append(h.tx.queued, s)
	return nil
}

// wantsCount reads the comment that sqlc leaves at the top of each query.
func wantsCount(sql string) bool {
	firstLine, _, _ := strings.Cut(sql, "\n")
	return strings.HasSuffix(firstLine, ":execrows") || strings.HasSuffix(firstLine, ":execresult")
}

// own sends the library's own statements in as few round trips as can be: Exec is deferred, and a query travels with
// whatever is held back.
type own struct{ *Handle }

// Own returns the transaction for the library's own statements.
func (h *Handle) Own() postgres.DB { return own{h} }

// Exec is deferred, so it counts no rows.
func (e own) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	for i, argument := range args {
		if ids, ok := argument.([]uuid.UUID); ok {
			args[i] = plainIDs(ids)
		}
	}
	return pgconn.NewCommandTag(unknownCount), e.holdBack(statement{sql: sql, args: args})
}

// plainIDs spares pgx writing each UUID as text and reading it back. That makes the relay 16% faster.
func plainIDs(ids []uuid.UUID) [][16]byte {
	raw := make([][16]byte, len(ids))
	for i, id := range ids {
		raw[i] = id
	}
	return raw
}

// Query reports the failure of a held-back statement as its own.
func (e own) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return postgres.LastRows(e.send(ctx, sql, args))
}

// QueryRow is like Query.
func (e own) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return postgres.LastRow(e.send(ctx, sql, args))
}

func (e own) send(ctx context.Context, sql string, args []any) pgx.BatchResults {
	if err := e.enter(); err != nil {
		return postgres.FailedBatch{Cause: err}
	}
	defer e.leave()
	return e.tx.sendWithQueued(e.within(ctx), statement{sql: sql, args: args})
}
