package transaction

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/postgres"
)

// ErrFinished is the answer to any use of a loan that has ended. It is also a pgx.ErrTxClosed.
var ErrFinished = fmt.Errorf("messaging: the function that received this Tx has returned: %w", pgx.ErrTxClosed)

var (
	errShared   = errors.New("messaging: another goroutine is using this Tx")
	errRunning  = errors.New("a statement was left running")
	errRowsOpen = errors.New("a query's rows, or a batch's results, were left open")
)

// Loan is one borrower's access to a transaction. It fits the DBTX interface that sqlc generates.
type Loan struct {
	// Origin, if set, is what caused the borrower's work.
	Origin *lineage.Origin

	tx    *Tx
	ended atomic.Bool
	// call is the context of the call that has the loan, and outlive is as in Supervision.
	call    context.Context
	outlive context.Context
	// entered is when the statement in progress began, and waited adds up the time of those that have ended.
	entered time.Time
	waited  atomic.Int64
}

// Borrower is a Loan, or whatever embeds one.
type Borrower interface{ loan() *Loan }

func (l *Loan) loan() *Loan { return l }

// Of returns the transaction that has been borrowed.
func Of(b Borrower) *Tx { return b.loan().tx }

// LoanOf returns the loan itself.
func LoanOf(b Borrower) *Loan { return b.loan() }

// within returns the context that a statement runs under.
func (l *Loan) within(ctx context.Context) context.Context {
	if l.outlive == nil {
		return ctx
	}
	deadline, _ := ctx.Deadline()
	outlived, _ := l.outlive.Deadline()
	cancelledByUser := ctx.Err() != nil && l.outlive.Err() == nil
	if deadline.Equal(outlived) && !cancelledByUser {
		return l.call
	}
	return ctx
}

// Lend starts a loan.
func (t *Tx) Lend() *Loan { return &Loan{tx: t} }

// End takes the transaction back. If the borrower is still using it, it can only be closed.
func (l *Loan) End() error {
	l.tx.queueing.Lock() // so that no statement is held back after this
	l.ended.Store(true)
	l.tx.queueing.Unlock()
	if !l.tx.inUse.TryLock() {
		l.tx.abandoned = true
		return errRunning
	}
	defer l.tx.inUse.Unlock()
	if l.tx.rowsAreOpen() {
		l.tx.abandoned = true
		return errRowsOpen
	}
	return nil
}

// Ended reports whether End has been called.
func (l *Loan) Ended() bool { return l.ended.Load() }

// enter starts a call. If it returns nil, leave must follow.
func (l *Loan) enter() error {
	if l.Ended() {
		return ErrFinished
	}
	if !l.tx.inUse.TryLock() {
		return errShared
	}
	l.entered = time.Now()
	if l.Ended() { // between the first look and the lock
		l.leave()
		return ErrFinished
	}
	return nil
}

func (l *Loan) leave() {
	l.waited.Add(int64(time.Since(l.entered)))
	l.tx.inUse.Unlock()
}

// withConn calls f, which is to run these statements of the user's, once everything that was held back has been sent.
func withConn[T any](ctx context.Context, l *Loan, f func(context.Context, *pgx.Conn) (T, error), runs ...statement) (result T, err error) {
	ctx = l.within(ctx)
	if err := l.enter(); err != nil {
		return result, err
	}
	defer l.leave()
	if err := l.tx.makeWayFor(ctx, runs...); err != nil {
		return result, err
	}
	return f(ctx, l.tx.conn)
}

// Exec is as in pgx.
func (l *Loan) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	ctx = l.within(ctx)
	if err := l.enter(); err != nil {
		return pgconn.CommandTag{}, err
	}
	defer l.leave()
	s := usersStatement(sql, args)
	if l.tx.canOpenWith(s) {
		return postgres.LastTag(l.tx.sendWithQueued(ctx, s))
	}
	if err := l.tx.makeWayFor(ctx, s); err != nil {
		return pgconn.CommandTag{}, err
	}
	return l.tx.conn.Exec(ctx, sql, args...)
}

// Query is as in pgx.
func (l *Loan) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	query := func(ctx context.Context, conn *pgx.Conn) (pgx.Rows, error) { return conn.Query(ctx, sql, args...) }
	rows, err := withConn(ctx, l, query, usersStatement(sql, args))
	if rows == nil {
		return postgres.FailedRows{Cause: err}, err
	}
	return rows, err
}

// QueryRow is as in pgx.
func (l *Loan) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	ctx = l.within(ctx)
	if err := l.enter(); err != nil {
		return postgres.FailedRows{Cause: err}
	}
	defer l.leave()
	s := usersStatement(sql, args)
	if l.tx.canOpenWith(s) {
		return postgres.LastRow(l.tx.sendWithQueued(ctx, s))
	}
	if err := l.tx.makeWayFor(ctx, s); err != nil {
		return postgres.FailedRows{Cause: err}
	}
	return l.tx.conn.QueryRow(ctx, sql, args...)
}

// SendBatch is as in pgx.
func (l *Loan) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	statements := make([]statement, batch.Len())
	for i, queued := range batch.QueuedQueries {
		statements[i] = usersStatement(queued.SQL, queued.Arguments)
	}
	results, err := withConn(ctx, l, func(ctx context.Context, conn *pgx.Conn) (pgx.BatchResults, error) {
		return conn.SendBatch(ctx, batch), nil
	}, statements...)
	if err != nil {
		return postgres.FailedBatch{Cause: err}
	}
	return results
}

// CopyFrom is as in pgx.
func (l *Loan) CopyFrom(
	ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource,
) (int64, error) {
	return withConn(ctx, l, func(ctx context.Context, conn *pgx.Conn) (int64, error) {
		return conn.CopyFrom(ctx, table, columns, rows)
	})
}
