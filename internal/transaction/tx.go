// Package transaction is the one transaction of producers, handlers and jobs. It saves round trips, and it survives
// whatever a user's code does in it.
//
// Statements that need no answer are held back, and travel with the next one that does or with the commit. They reach
// the server in the order written.
// Code reaches the transaction only through a [Handle], which can be taken away again.
package transaction

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/postgres"
)

const (
	closeTimeout = 2 * time.Second

	// What the server says of a connection's transaction.
	statusNone   = 'I'
	statusFailed = 'E'

	// COMMIT runs a cursor WITH HOLD to its end, and this one raises an error. So while it is open, nobody
	// can commit. A ROLLBACK drops it, which fails the next statement that names it.
	commitTrap = "DECLARE messaging_seal NO SCROLL CURSOR WITH HOLD FOR SELECT "
	checkSeal  = "MOVE 0 IN messaging_seal"
	unseal     = "CLOSE messaging_seal"
)

var errEnded = errors.New("a handler must not run COMMIT or ROLLBACK: what it returns ends the transaction")

// Acquire supplies a connection, with a function to call once that has been given up.
type Acquire func(context.Context) (conn *pgxpool.Conn, released func(), err error)

// Options shape a transaction.
type Options struct {
	// Timeout is how long its user may be silent. Past that, and a margin, the server ends the transaction, which frees
	// the locks of a dead client. The default is the DB's.
	Timeout time.Duration
	// Shared commits the transaction with others, unless something has had to be sent before then.
	Shared bool
	// Acquire, if set, takes the place of the DB's pool.
	Acquire Acquire

	// refusesCommit refuses a COMMIT or ROLLBACK from the user's code, which would split its work from the library's.
	refusesCommit bool
}

// Tx is a transaction on a connection of its own. Whoever opens it must close it.
type Tx struct {
	options Options
	db      *DB
	// released is to be called once the connection has been given up.
	released func()
	// These three are nil until it takes a connection.
	session *postgres.Session
	pooled  *pgxpool.Conn
	conn    *pgx.Conn

	// inUse is held for the length of each call, and guards the fields below. Nobody ever waits for it.
	inUse sync.Mutex
	begun bool
	// savepoints counts those made, to name the next.
	savepoints int
	// failed is the error of a held-back statement. Whoever happened to send it may have ignored that.
	failed error
	use    use

	// Statements can be held back at any time, even from inside another call.
	queueing sync.Mutex
	queued   []statement
	claims   []Claim
	// hooks are the user's functions to call after the commit, and signals the library's own.
	hooks, signals []func()

	// These belong to the owner. distrusted keeps the connection out of the pool, for the user's code that is still running
	// and may have got hold of it. lost says, after Close, that the connection did not outlive the transaction.
	distrusted bool
	abandoned  bool
	lost       bool
	closed     bool
}

// Open takes a connection, unless the transaction may never need one. BEGIN is held back like any other statement.
func (db *DB) Open(ctx context.Context, options Options) (*Tx, error) {
	options.refusesCommit = options.refusesCommit && db.RefuseCommit != ""
	t := &Tx{options: options, db: db}
	if options.Shared {
		return t, nil
	}
	return t, t.connect(ctx)
}

func (t *Tx) connect(ctx context.Context) error {
	if t.conn != nil {
		return nil
	}
	pooled, released, err := t.acquire(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", postgres.ErrUnavailable, err)
	}
	session, err := postgres.SessionOf(ctx, pooled.Conn(), t.db.poolConfig)
	if err != nil {
		pooled.Release()
		released()
		return fmt.Errorf("%w: %w", postgres.ErrUnavailable, err)
	}
	t.pooled, t.conn, t.session, t.released = pooled, pooled.Conn(), session, released
	return nil
}

func (t *Tx) acquire(ctx context.Context) (conn *pgxpool.Conn, released func(), err error) {
	if t.options.Acquire != nil {
		return t.options.Acquire(ctx)
	}
	conn, err = postgres.Acquire(ctx, t.db.Pool)
	return conn, func() {}, err
}

// usable returns the reason why nothing more may be sent, if there is one.
func (t *Tx) usable() error {
	endedByUser := t.options.refusesCommit && t.begun && t.status() == statusNone
	if t.failed == nil && endedByUser {
		t.failed = errEnded
	}
	return t.failed
}

// Close rolls back unless the transaction has committed, and gives up the connection. It may be repeated.
func (t *Tx) Close() {
	if t.closed {
		return
	}
	t.closed = true
	if t.released != nil {
		defer t.released()
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()

	// The lock is kept, so that no call can follow.
	stillInUse := t.abandoned || !t.inUse.TryLock()
	switch {
	case stillInUse && t.options.Shared:
		go t.discardLater() // the user's code may be taking its connection just now
	case t.conn == nil:
	case stillInUse || t.distrusted:
		t.lost = stillInUse
		t.discard(ctx)
	default:
		t.rollBackAndRelease(ctx)
	}
}

func (t *Tx) rollBackAndRelease(ctx context.Context) {
	t.lost = t.conn.IsClosed()
	if fit := t.rollBack(ctx); !fit {
		_ = t.conn.Close(ctx)
	}
	t.pooled.Release()
}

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

// broken reports, before Close, that the connection has closed under a statement.
func (t *Tx) broken() bool { return !t.abandoned && t.conn != nil && t.conn.IsClosed() }

func (t *Tx) status() byte {
	if t.conn == nil {
		return statusNone
	}
	return t.conn.PgConn().TxStatus()
}

// rowsAreOpen reports that the connection is in the middle of an answer.
func (t *Tx) rowsAreOpen() bool { return t.conn != nil && t.conn.PgConn().IsBusy() }
