package transaction

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// unboundedCallTimeout bounds the methods of pgx.Tx that take no context.
const unboundedCallTimeout = 10 * time.Second

var errNotOwner = errors.New("messaging: this transaction ends when the function that received it returns")

// AsPgx returns the handle as a pgx.Tx that cannot be committed or rolled back.
func (h *Handle) AsPgx() pgx.Tx { return pgxTx{h} }

type pgxTx struct{ *Handle }

func (pgxTx) Commit(context.Context) error   { return errNotOwner }
func (pgxTx) Rollback(context.Context) error { return errNotOwner }

// Begin makes a savepoint.
func (p pgxTx) Begin(ctx context.Context) (pgx.Tx, error) {
	name, err := withConn(ctx, p.Handle, func(ctx context.Context, conn *pgx.Conn) (string, error) {
		p.tx.savepoints++
		name := fmt.Sprint("messaging_", p.tx.savepoints)
		_, err := conn.Exec(ctx, "SAVEPOINT "+name)
		return name, err
	})
	if err != nil {
		return nil, err
	}
	return &savepoint{pgxTx: p, name: name}, nil
}

func (p pgxTx) Prepare(ctx context.Context, name, sql string) (*pgconn.StatementDescription, error) {
	return withConn(ctx, p.Handle, func(ctx context.Context, conn *pgx.Conn) (*pgconn.StatementDescription, error) {
		return conn.Prepare(ctx, name, sql)
	})
}

// Conn is nil once the handle has ended, since the connection may be someone else's by then.
func (p pgxTx) Conn() *pgx.Conn {
	if err := p.enter(); err != nil {
		return nil
	}
	defer p.leave()
	ctx, cancel := context.WithTimeout(context.Background(), unboundedCallTimeout)
	defer cancel()
	_ = p.tx.makeWayFor(ctx) // a failure is kept, and fails the commit
	return p.tx.conn
}

// LargeObjects can be had only from a transaction of pgx's own, so this "begins" one with a statement that
// does nothing. Like pgx, it has no way to return an error.
func (p pgxTx) LargeObjects() pgx.LargeObjects {
	ctx, cancel := context.WithTimeout(context.Background(), unboundedCallTimeout)
	defer cancel()
	tx, err := withConn(ctx, p.Handle, func(ctx context.Context, conn *pgx.Conn) (pgx.Tx, error) {
		return conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: "SELECT"})
	})
	if err != nil {
		panic(fmt.Errorf("messaging: LargeObjects: %w", err))
	}
	return tx.LargeObjects()
}

type savepoint struct {
	pgxTx
	name string
}

func (s *savepoint) Commit(ctx context.Context) error {
	return s.end(ctx, "RELEASE SAVEPOINT "+s.name)
}

func (s *savepoint) Rollback(ctx context.Context) error {
	return s.end(ctx, "ROLLBACK TO SAVEPOINT "+s.name)
}

// end swaps in a handle that has ended, so that from here on the savepoint answers pgx.ErrTxClosed.
func (s *savepoint) end(ctx context.Context, sql string) error {
	_, err := s.Exec(ctx, sql)
	s.Handle = s.tx.NewHandle()
	s.ended.Store(true)
	return err
}
