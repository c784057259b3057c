package messaging

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/internal/wiring"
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

	// Wiring is for this module's other packages, such as jobs. A program has no use for it.
	Wiring() *wiring.Tx

	base() userTx
}

// PgxTx returns tx for code that wants a pgx.Tx, such as sqlc's WithTx or River's InsertTx. Begin makes a
// savepoint. Commit and Rollback return an error and do nothing.
func PgxTx(tx Tx) pgx.Tx { return tx.base().AsPgx() }

// SQLTx returns tx for database/sql, and so for GORM and the like. As with [PgxTx], the function that received tx decides
// whether it commits, so call neither Commit nor Rollback.
func SQLTx(tx Tx) *sql.Tx { return tx.base().AsSQL() }

// Join returns a transaction of your own as a Tx, for Enqueue, jobs.Add and the rest. It must be on the bus's database. Commit it as
// usual: this process notices that, and starts the work within 100 ms as a rule. Other replicas find the work by polling.
func (b *Bus) Join(tx pgx.Tx) Tx { return b.db.wrap(b.db.Join(tx), noQueue) }

// JoinSQL is [Bus.Join] for database/sql, and so for the ORMs that are built on it. The Tx refuses SendBatch and CopyFrom.
func (b *Bus) JoinSQL(tx *sql.Tx) Tx { return b.Join(transaction.OverSQL{SQL: tx}) }

// Wrap is for this module's other packages, which open transactions through [Bus.Wiring]. A program has no use for it.
func (b *Bus) Wrap(handle *transaction.Handle) Tx { return b.db.wrap(handle, noQueue) }

// statements is a transaction of the library's, or one that it has joined.
type statements interface {
	postgres.DB
	wiring.Transaction
	SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
	CopyFrom(context.Context, pgx.Identifier, []string, pgx.CopyFromSource) (int64, error)
	Defer(ctx context.Context, sql string, args []any, observe transaction.Observer) (pgconn.CommandTag, error)
	AfterCommit(func())
	AsPgx() pgx.Tx
	AsSQL() *sql.Tx
}

// userTx is the Tx that one call of a user's function gets, though several may share the transaction.
type userTx struct {
	statements
	wiring *wiring.Tx
	db     *database
	// queue is the one being consumed, if any.
	queue string
}

func (db *database) wrap(tx statements, queue string) userTx {
	return userTx{statements: tx, wiring: &wiring.Tx{Transaction: tx, Service: db.wiring}, db: db, queue: queue}
}

func (b userTx) Wiring() *wiring.Tx { return b.wiring }
func (b userTx) base() userTx       { return b }
func (b userTx) Deferred() Tx       { return deferredTx{userTx: b} }
func (b userTx) Guarded() Tx        { return deferredTx{userTx: b, observe: b.countGuard} }

type deferredTx struct {
	userTx
	observe transaction.Observer
}

func (d deferredTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return d.Defer(ctx, sql, args, d.observe)
}

// errGuard marks an error as the verdict of a guard.
var errGuard = errors.New("guard")

func (b userTx) countGuard(tag pgconn.CommandTag, err error) error {
	switch {
	case postgres.BadData(err):
		return fmt.Errorf("%w: %w", errGuard, err)
	case err != nil:
		return err
	case tag.RowsAffected() == 0:
		b.OnCommit(func() { b.db.metrics.Guards(b.queue, 0, 1) })
	default:
		b.OnCommit(func() { b.db.metrics.Guards(b.queue, 1, 0) })
	}
	return nil
}
