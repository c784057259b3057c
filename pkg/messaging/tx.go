package messaging

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/transaction"
)

// Tx is an open transaction. It fits the DBTX interface that sqlc generates for pgx. It has no Commit or
// Rollback: the error returned by the function that received it decides. Use it from one goroutine.
//
// Once that function has returned, every statement fails with an error that wraps pgx.ErrTxClosed.
type Tx interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)

	// Deferred returns a view of the transaction whose Exec only queues its statement, to travel with
	// the commit or the next query and save a round trip. Statements keep their order. The arguments must
	// not change afterwards, and a failure fails the whole transaction.
	//
	// A queued statement has no result yet, so its RowsAffected is -1. A query that sqlc generated as
	// :execrows or :execresult is sent at once instead, and gets its true count.
	Deferred() Tx
	// Guarded is like Deferred, for a statement that applies a state transition only if it is allowed. The metrics count
	// its outcome: "applied" if it wrote a row, "stale" if it did not, and "rejected" if it raised a data exception
	// (SQLSTATE class 22), which dead-letters the message.
	Guarded() Tx
	// AfterCommit calls f once the transaction has committed. A crash can skip it, so use it for hints
	// such as waking a worker that also polls. A panic in f is logged, and changes nothing.
	AfterCommit(f func())

	borrower
	base() borrowedTx
}

type borrower = transaction.Borrower

// PgxTx returns tx for code that wants a pgx.Tx, such as sqlc's WithTx or River's InsertTx. Begin makes a
// savepoint. Commit and Rollback return an error and do nothing.
func PgxTx(tx Tx) pgx.Tx { return tx.base().AsPgx() }

// borrowedTx is the Tx that one call of a user's function gets. Ending the loan takes it away from that
// function alone, though several may share the transaction.
type borrowedTx struct {
	*transaction.Loan
	db *database
	// queue is the one being consumed, if any.
	queue string
}

// wrap makes the Tx of a function that is not a handler.
func (db *database) wrap(loan *transaction.Loan) Tx {
	return borrowedTx{Loan: loan, db: db, queue: noQueue}
}

func (b borrowedTx) base() borrowedTx { return b }
func (b borrowedTx) Deferred() Tx     { return deferredTx{borrowedTx: b} }
func (b borrowedTx) Guarded() Tx      { return deferredTx{borrowedTx: b, observe: b.countGuard} }

type deferredTx struct {
	borrowedTx
	observe transaction.Observer
}

func (d deferredTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return d.Defer(ctx, sql, args, d.observe)
}

// errGuard marks an error as the verdict of a guard.
var errGuard = errors.New("guard")

func (b borrowedTx) countGuard(tag pgconn.CommandTag, err error) error {
	switch {
	case postgres.BadData(err):
		return fmt.Errorf("%w: %w", errGuard, err)
	case err != nil:
		return err
	case tag.RowsAffected() == 0:
		transaction.Of(b).OnCommit(func() { b.db.metrics.Guards(b.queue, 0, 1) })
	default:
		transaction.Of(b).OnCommit(func() { b.db.metrics.Guards(b.queue, 1, 0) })
	}
	return nil
}
