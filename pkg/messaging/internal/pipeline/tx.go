// Package pipeline is a transaction that saves round trips, and that survives whoever borrows it.
//
// Statements that need no answer are held back, and travel with the next one that does or with the commit.
// Code reaches the transaction only through a [Loan], which can be taken away again.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/merge"
	"example.com/orderflow/internal/postgres"
)

const (
	closeTimeout = 2 * time.Second

	// What the server says of a connection's transaction.
	statusNone   = 'I'
	statusFailed = 'E'

	// COMMIT runs a cursor WITH HOLD to its end, and this one raises an error. So while it is open, nobody
	// can commit. A ROLLBACK drops it, which fails the next statement that names it.
	seal      = "DECLARE messaging_seal NO SCROLL CURSOR WITH HOLD FOR SELECT messaging_refuse_commit()"
	checkSeal = "MOVE 0 IN messaging_seal"
	unseal    = "CLOSE messaging_seal"
)

var (
	errIgnored = errors.New("the transaction was rolled back: a statement failed and its error was ignored")
	errEnded   = errors.New("a handler must not run COMMIT or ROLLBACK: what it returns ends the transaction")
)

// Options shape a transaction.
type Options struct {
	// IdleLimit has the server end the transaction when its client falls silent, which frees its locks.
	IdleLimit time.Duration
	// Sealed refuses a COMMIT or ROLLBACK from a borrower. One would split the work of all the others.
	Sealed bool
	// Sharer, if set, commits the transaction with others, unless something has had to be sent before then.
	Sharer *Sharer
}

// Tx is a transaction on a connection of its own. Whoever opens it must close it.
type Tx struct {
	options Options
	pool    *pgxpool.Pool
	// These two are nil until it takes a connection.
	pooled *pgxpool.Conn
	conn   *pgx.Conn

	// inUse is held for the length of each call, and guards the fields below. Nobody ever waits for it.
	inUse sync.Mutex
	begun bool
	// savepoints counts those made, to name the next.
	savepoints int
	// failed is the error of a held-back statement. Whoever happened to send it may have ignored that.
	failed error

	// Statements can be held back at any time, even from inside another call.
	queueing sync.Mutex
	queued   []*pgx.QueuedQuery

	// These belong to the owner.
	distrusted bool
	abandoned  bool
	lost       bool
	closed     bool
}

// Open takes a connection, unless the transaction may never need one. BEGIN is held back like any other statement.
func Open(ctx context.Context, pool *pgxpool.Pool, options Options) (*Tx, error) {
	t := &Tx{options: options, pool: pool}
	if options.Sharer != nil {
		return t, nil
	}
	return t, t.connect(ctx)
}

func (t *Tx) connect(ctx context.Context) (err error) {
	if t.conn != nil {
		return nil
	}
	if t.pooled, err = t.pool.Acquire(ctx); err != nil {
		return fmt.Errorf("%w: %w", postgres.ErrUnavailable, err)
	}
	t.conn = t.pooled.Conn()
	return nil
}

// takeQueued returns the held-back statements, after those that begin the transaction if they are the first.
func (t *Tx) takeQueued() *pgx.Batch {
	batch := &pgx.Batch{}
	if !t.begun {
		t.begun = true
		batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
		batch.Queue(fmt.Sprint("SET LOCAL idle_in_transaction_session_timeout = ", t.options.IdleLimit.Milliseconds()))
		if t.options.Sealed {
			batch.Queue(seal)
		}
	}
	batch.QueuedQueries = append(batch.QueuedQueries, merge.Statements(t.dequeue())...)
	return batch
}

func (t *Tx) dequeue() []*pgx.QueuedQuery {
	t.queueing.Lock()
	defer t.queueing.Unlock()
	queued := t.queued
	t.queued = nil
	return queued
}

// usable returns the reason why nothing more may be sent, if there is one.
func (t *Tx) usable() error {
	endedByBorrower := t.options.Sealed && t.begun && t.status() == statusNone
	if t.failed == nil && endedByBorrower {
		t.failed = errEnded
	}
	return t.failed
}

// flush sends whatever is held back.
func (t *Tx) flush(ctx context.Context) error {
	if err := cmp.Or(t.connect(ctx), t.usable()); err != nil {
		return err
	}
	batch := t.takeQueued()
	if batch.Len() == 0 {
		return nil
	}
	if t.options.Sealed {
		batch.Queue(checkSeal)
	}
	t.failed = t.conn.SendBatch(ctx, batch).Close()
	return t.failed
}

// Commit sends whatever is held back, and commits in the same round trip.
func (t *Tx) Commit(ctx context.Context) error {
	if !t.inUse.TryLock() {
		return errShared
	}
	defer t.inUse.Unlock()
	if err := t.usable(); err != nil {
		return err
	}
	if t.status() == statusFailed {
		return errIgnored
	}

	statements := t.dequeue()
	t.failed = ErrFinished
	if mayShare := t.conn == nil; mayShare {
		if err := t.options.Sharer.commit(ctx, statements); !errors.Is(err, errGoAlone) {
			return err
		}
	}
	return t.commitAlone(ctx, merge.Statements(statements))
}

func (t *Tx) commitAlone(ctx context.Context, statements []*pgx.QueuedQuery) error {
	if err := t.connect(ctx); err != nil {
		return err
	}
	batch := &pgx.Batch{QueuedQueries: statements}
	switch {
	case t.begun:
		t.queueCommit(batch)
	case len(statements) == 0:
		return nil
	default: // with nothing sent yet there is no need for BEGIN: the server runs one batch as one transaction
		batch.QueuedQueries = slices.Insert(statements, 0, &pgx.QueuedQuery{SQL: postgres.SetReadCommitted})
	}
	return t.conn.SendBatch(ctx, batch).Close()
}

func (t *Tx) queueCommit(batch *pgx.Batch) {
	if t.options.Sealed {
		batch.Queue(unseal)
	}
	batch.Queue("COMMIT")
}

// Close rolls back unless the transaction has committed, and gives up the connection. It may be repeated.
func (t *Tx) Close() {
	if t.closed {
		return
	}
	t.closed = true
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()

	// The lock is kept, so that no call can follow.
	stillInUse := t.abandoned || !t.inUse.TryLock()
	switch {
	case stillInUse && t.options.Sharer != nil:
		go t.discardLater() // the borrower may be taking its connection just now
	case t.conn == nil:
	case stillInUse || t.distrusted:
		t.lost = stillInUse
		t.discard(ctx)
	default:
		t.rollBackAndRelease(ctx)
	}
}

func (t *Tx) rollBackAndRelease(ctx context.Context) {
	if !t.conn.IsClosed() && t.status() != statusNone {
		_, _ = t.conn.Exec(ctx, "ROLLBACK") // on failure the pool drops the connection, to the same effect
	}
	t.lost = t.conn.IsClosed()
	if postgres.Demoted(t.conn.PgConn()) {
		t.pool.Reset() // only new connections find the new primary
	}
	t.pooled.Release()
}

// Distrust keeps the connection out of the pool, for a borrower that is still running and may have got hold of it.
func (t *Tx) Distrust() { t.distrusted = true }

// discard ends a connection that another goroutine may be using, so it touches only the socket.
func (t *Tx) discard(ctx context.Context) {
	conn := t.pooled.Hijack().PgConn()
	// A server that is running a statement does not notice a closed socket, and would keep its locks.
	_ = conn.CancelRequest(ctx)
	_ = conn.Conn().Close()
}

func (t *Tx) discardLater() {
	t.inUse.Lock() // for good, so that no call can follow
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if t.conn != nil {
		t.discard(ctx)
	}
}

// Broken reports, before Close, that the connection has closed under a statement.
func (t *Tx) Broken() bool { return !t.abandoned && t.conn != nil && t.conn.IsClosed() }

// LostConnection reports, after Close, that the connection did not outlive the transaction.
func (t *Tx) LostConnection() bool { return t.lost }

func (t *Tx) status() byte {
	if t.conn == nil {
		return statusNone
	}
	return t.conn.PgConn().TxStatus()
}

// rowsAreOpen reports that the connection is in the middle of an answer.
func (t *Tx) rowsAreOpen() bool { return t.conn != nil && t.conn.PgConn().IsBusy() }
