package transaction

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/orderflow/internal/postgres"
)

// ErrFinished is the answer to any use of a handle that has ended. It is also a pgx.ErrTxClosed.
var ErrFinished = fmt.Errorf("messaging: the function that received this Tx has returned: %w", pgx.ErrTxClosed)

var (
	errShared   = errors.New("messaging: another goroutine is using this Tx")
	errRunning  = errors.New("a statement was left running")
	errRowsOpen = errors.New("a query's rows, or a batch's results, were left open")
)

// Handle is one function's access to a transaction. It fits the DBTX interface that sqlc generates.
type Handle struct {
	tx    *Tx
	ended atomic.Bool
	// atEnd has what was made on top of the handle, and must end with it.
	atEnd []func()
	// call is the context of the call that has the handle, and outlive is as in Supervision.
	call    context.Context
	outlive context.Context
	// entered is when the statement in progress began, and waited adds up the time of those that have ended.
	entered time.Time
	waited  atomic.Int64
}

// within returns the context that a statement runs under.
func (h *Handle) within(ctx context.Context) context.Context {
	if h.outlive == nil {
		return ctx
	}
	deadline, _ := ctx.Deadline()
	outlived, _ := h.outlive.Deadline()
	cancelledByUser := ctx.Err() != nil && h.outlive.Err() == nil
	if deadline.Equal(outlived) && !cancelledByUser {
		return h.call
	}
	return ctx
}

// NewHandle gives one piece of code access to the transaction, until End.
func (t *Tx) NewHandle() *Handle { return &Handle{tx: t} }

// End takes the transaction back. If the user's code is still using it, it can only be closed.
func (h *Handle) End() error {
	h.tx.queueing.Lock() // so that no statement is held back after this
	h.ended.Store(true)
	for _, end := range h.atEnd {
		end()
	}
	h.tx.queueing.Unlock()
	if !h.tx.inUse.TryLock() {
		h.tx.abandoned = true
		return errRunning
	}
	defer h.tx.inUse.Unlock()
	if h.tx.rowsAreOpen() {
		h.tx.abandoned = true
		return errRowsOpen
	}
	return nil
}

// Ended reports whether End has been called.
func (h *Handle) Ended() bool { return h.ended.Load() }

// enter starts a call. If it returns nil, leave must follow.
func (h *Handle) enter() error {
	if h.Ended() {
		return ErrFinished
	}
	if !h.tx.inUse.TryLock() {
		return errShared
	}
	h.entered = time.Now()
	if h.Ended() { // between the first look and the lock
		h.leave()
		return ErrFinished
	}
	return nil
}

func (h *Handle) leave() {
	h.waited.Add(int64(time.Since(h.entered)))
	h.tx.inUse.Unlock()
}

// withConn calls f, which is to run these statements of the user's, once everything that was held back has been sent.
func withConn[T any](ctx context.Context, h *Handle, f func(context.Context, *pgx.Conn) (T, error), runs ...statement) (result T, err error) {
	ctx = h.within(ctx)
	if err := h.enter(); err != nil {
		return result, err
	}
	defer h.leave()
	if err := h.tx.makeWayFor(ctx, runs...); err != nil {
		return result, err
	}
	return f(ctx, h.tx.conn)
}

// Exec is as in pgx.
func (h *Handle) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	ctx = h.within(ctx)
	if err := h.enter(); err != nil {
		return pgconn.CommandTag{}, err
	}
	defer h.leave()
	s := usersStatement(sql, args)
	if h.tx.canOpenWith(s) {
		return postgres.LastTag(h.tx.sendWithQueued(ctx, s))
	}
	if err := h.tx.makeWayFor(ctx, s); err != nil {
		return pgconn.CommandTag{}, err
	}
	return h.tx.conn.Exec(ctx, sql, args...)
}

// Query is as in pgx.
func (h *Handle) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	query := func(ctx context.Context, conn *pgx.Conn) (pgx.Rows, error) { return conn.Query(ctx, sql, args...) }
	rows, err := withConn(ctx, h, query, usersStatement(sql, args))
	if rows == nil {
		return postgres.FailedRows{Cause: err}, err
	}
	return rows, err
}

// QueryRow is as in pgx.
func (h *Handle) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	ctx = h.within(ctx)
	if err := h.enter(); err != nil {
		return postgres.FailedRows{Cause: err}
	}
	defer h.leave()
	s := usersStatement(sql, args)
	if h.tx.canOpenWith(s) {
		return postgres.LastRow(h.tx.sendWithQueued(ctx, s))
	}
	if err := h.tx.makeWayFor(ctx, s); err != nil {
		return postgres.FailedRows{Cause: err}
	}
	return h.tx.conn.QueryRow(ctx, sql, args...)
}

// SendBatch is as in pgx.
func (h *Handle) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	statements := make([]statement, batch.Len())
	for i, queued := range batch.QueuedQueries {
		statements[i] = usersStatement(queued.SQL, queued.Arguments)
	}
	results, err := withConn(ctx, h, func(ctx context.Context, conn *pgx.Conn) (pgx.BatchResults, error) {
		return conn.SendBatch(ctx, batch), nil
	}, statements...)
	if err != nil {
		return postgres.FailedBatch{Cause: err}
	}
	return results
}

// CopyFrom is as in pgx.
func (h *Handle) CopyFrom(
	ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource,
) (int64, error) {
	return withConn(ctx, h, func(ctx context.Context, conn *pgx.Conn) (int64, error) {
		return conn.CopyFrom(ctx, table, columns, rows)
	})
}
