package messaging

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/broker"
)

const (
	maxCollisions  = 10
	collisionPause = 5 * time.Millisecond
	// idleMargin keeps the server's limit on idle transactions above our own deadlines.
	idleMargin      = 5 * time.Second
	rollbackTimeout = 2 * time.Second
)

// Tx is an open transaction. It fits the DBTX interface that sqlc generates for pgx. It has no Commit or
// Rollback: the error returned by the function that received it decides. Use it from one goroutine.
type Tx interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)

	// Deferred returns a view of the transaction whose Exec only queues its statement, to travel with
	// the commit or the next query and save a round trip. Statements keep their order. Exec returns no
	// result, its arguments must not change afterwards, and a failure fails the whole transaction.
	Deferred() Tx
	// Guarded is Deferred for a handler's state-transition guard, whose outcome is counted in the metrics:
	// "applied" if it wrote a row, "stale" if not, and "rejected" if it raised a data exception (SQLSTATE
	// class 22), which dead-letters the message.
	Guarded() Tx
	// AfterCommit calls f once the transaction has committed. A crash can skip it, so use it for hints
	// such as waking a worker that also polls.
	AfterCommit(f func())

	state() *transaction
}

// InTx runs f in a transaction, and commits if f returns nil. After a deadlock or a serialization failure
// it runs f again, so f must have no effect outside tx. The server ends a transaction that sits idle for
// longer than Config.HandlerTimeout (at least 10 s) plus 5 s, which frees the locks of a dead client.
func (b *Bus) InTx(ctx context.Context, f func(tx Tx) error) error {
	for collisions := 1; ; collisions++ {
		err := b.transact(ctx, f)
		if !postgres.Collided(err) || collisions == maxCollisions {
			return err
		}
		b.metrics.collisions.Inc()
		if !loop.Sleep(ctx, rand.N(collisionPause<<collisions)) {
			return err
		}
	}
}

func (b *Bus) transact(ctx context.Context, f func(Tx) error) error {
	conn, err := b.pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", postgres.ErrUnavailable, err)
	}
	// The pool discards a connection that is still in a transaction, which covers a panic in f.
	defer conn.Release()

	t := &transaction{bus: b, conn: conn.Conn()}
	if err = f(t); err == nil {
		err = t.commit(ctx)
	}
	if err == nil {
		for _, hook := range t.afterCommit {
			hook()
		}
		return nil
	}
	// pgx closes the connection itself when ctx ends mid-statement; that is a timeout, not an outage.
	if postgres.Refusing(err) || t.conn.IsClosed() && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", postgres.ErrUnavailable, err)
	}
	t.rollback(ctx)
	return err
}

// transaction holds statements back until something needs an answer.
type transaction struct {
	bus         *Bus
	conn        *pgx.Conn
	queued      pgx.Batch
	begun       bool
	failed      error // of a queued statement; whoever flushed it may have ignored the error
	afterCommit []func()
	queue       string // being consumed, if any
}

// take returns the queued statements, with BEGIN before them if they are the first.
func (t *transaction) take() *pgx.Batch {
	batch := &pgx.Batch{}
	if !t.begun {
		t.begun = true
		idleLimit := max(t.bus.config.HandlerTimeout, broker.ConfirmTimeout) + idleMargin
		batch.Queue("BEGIN")
		batch.Queue(fmt.Sprintf("SET LOCAL idle_in_transaction_session_timeout = %d", idleLimit.Milliseconds()))
	}
	batch.QueuedQueries = append(batch.QueuedQueries, t.queued.QueuedQueries...)
	t.queued = pgx.Batch{}
	return batch
}

func (t *transaction) flush(ctx context.Context) error {
	if batch := t.take(); t.failed == nil && batch.Len() > 0 {
		t.failed = t.conn.SendBatch(ctx, batch).Close()
	}
	return t.failed
}

func (t *transaction) commit(ctx context.Context) error {
	if t.begun {
		t.queued.Queue("COMMIT").Exec(func(tag pgconn.CommandTag) error {
			if tag.String() != "COMMIT" {
				return errors.New("the transaction was rolled back: a statement failed and its error was ignored")
			}
			return nil
		})
	}
	// If everything was deferred, it is all in this batch, which the server runs as one transaction unasked.
	t.begun = true
	return t.flush(ctx)
}

func (t *transaction) rollback(ctx context.Context) {
	if !t.conn.IsClosed() && t.conn.PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rollbackTimeout)
		defer cancel()
		_, _ = t.conn.Exec(ctx, "ROLLBACK")
	}
}

func (t *transaction) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	if err := t.flush(ctx); err != nil {
		return pgconn.CommandTag{}, err
	}
	return t.conn.Exec(ctx, sql, args...)
}

func (t *transaction) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	if err := t.flush(ctx); err != nil {
		return failedRows{err: err}, err
	}
	return t.conn.Query(ctx, sql, args...)
}

func (t *transaction) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	if err := t.flush(ctx); err != nil {
		return failedRows{err: err}
	}
	return t.conn.QueryRow(ctx, sql, args...)
}

func (t *transaction) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	if err := t.flush(ctx); err != nil {
		return failedBatch{err: err}
	}
	return t.conn.SendBatch(ctx, batch)
}

func (t *transaction) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error) {
	if err := t.flush(ctx); err != nil {
		return 0, err
	}
	return t.conn.CopyFrom(ctx, table, columns, rows)
}

func (t *transaction) Deferred() Tx         { return deferred{transaction: t} }
func (t *transaction) Guarded() Tx          { return deferred{transaction: t, guard: true} }
func (t *transaction) AfterCommit(f func()) { t.afterCommit = append(t.afterCommit, f) }
func (t *transaction) state() *transaction  { return t }

// readAhead returns a view for the library's own queries, which travel in one round trip with whatever is
// queued. A user's query cannot: it may need a table that a queued statement is about to create.
func (t *transaction) readAhead() Tx { return readAhead{t} }

type readAhead struct{ *transaction }

func (t readAhead) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	batch := t.take()
	batch.Queue(sql, args...)
	results := t.conn.SendBatch(ctx, batch)
	for range batch.Len() - 1 {
		_, _ = results.Exec() // a failure is the query's too
	}
	rows, err := results.Query()
	if err != nil {
		_ = results.Close()
	}
	return batchRows{rows, results}, err
}

type batchRows struct {
	pgx.Rows
	results pgx.BatchResults
}

func (r batchRows) Close() {
	r.Rows.Close()
	_ = r.results.Close()
}

type deferred struct {
	*transaction
	guard bool
}

func (d deferred) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	statement := d.queued.Queue(sql, args...)
	if d.guard {
		statement.Fn = d.readGuard
	}
	return pgconn.CommandTag{}, nil
}

// errGuard marks an error as the verdict of a guard.
var errGuard = errors.New("guard")

func (t *transaction) readGuard(results pgx.BatchResults) error {
	tag, err := results.Exec()
	switch {
	case postgres.BadData(err):
		return fmt.Errorf("%w: %w", errGuard, err)
	case err != nil:
		return err
	case tag.RowsAffected() == 0:
		t.AfterCommit(t.bus.metrics.guards.WithLabelValues(t.queue, guardStale).Inc)
	default:
		t.AfterCommit(t.bus.metrics.guards.WithLabelValues(t.queue, guardApplied).Inc)
	}
	return nil
}

// failedRows and failedBatch follow pgx in reporting an error when the result is read.
type failedRows struct {
	pgx.Rows
	err error
}

func (r failedRows) Close()            {}
func (r failedRows) Next() bool        { return false }
func (r failedRows) Err() error        { return r.err }
func (r failedRows) Scan(...any) error { return r.err }

type failedBatch struct {
	err error
}

func (b failedBatch) Exec() (pgconn.CommandTag, error) { return pgconn.CommandTag{}, b.err }
func (b failedBatch) Query() (pgx.Rows, error)         { return failedRows{err: b.err}, b.err }
func (b failedBatch) QueryRow() pgx.Row                { return failedRows{err: b.err} }
func (b failedBatch) Close() error                     { return b.err }
func (b failedBatch) Tx() pgx.Tx                       { return nil }
