// Package database is ops's own database: its queries, transactions, and the turns that replicas take.
package database

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	// QueryTimeout bounds a step of background work that only asks.
	QueryTimeout = 10 * time.Second
	// txTimeout allows for a wait for the broker's confirms inside the transaction.
	txTimeout = 20 * time.Second
	// TurnTimeout bounds one turn of healing. What is left over waits for the next.
	TurnTimeout = 30 * time.Second
)

// DB runs each query on a connection from the pool.
type DB struct {
	*store.Queries
	pool *pgxpool.Pool
}

// New connects to nothing.
func New(pool *pgxpool.Pool) DB { return DB{store.New(postgres.ReadCommitted{Pool: pool}), pool} }

// Ping reports whether the database answers.
func (db DB) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	return db.pool.Ping(ctx)
}

// Watch returns a context that ends, with the cause postgres.ErrUnavailable, if the work is slow and the database does not answer
// a ping either. A frozen server gives no error by itself.
func (db DB) Watch(ctx context.Context) (_ context.Context, stop func()) {
	const patience, pingTimeout = time.Second, 2 * time.Second
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(patience, func() {
		pinging, done := context.WithTimeout(context.WithoutCancel(ctx), pingTimeout)
		defer done()
		if stat := db.pool.Stat(); db.pool.Ping(pinging) != nil && db.pool.Stat().AcquireCount() <= stat.AcquireCount()+int64(stat.MaxConns()) {
			cancel(postgres.ErrUnavailable) // and it was not just a busy pool
		}
	})
	return ctx, func() { timer.Stop(); cancel(nil) }
}

// InTx runs f in a transaction. f must not use db: with the pool full, that would wait for itself.
func (db DB) InTx(ctx context.Context, f func(context.Context, *store.Queries) error) error {
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	defer cancel()
	return pgx.BeginTxFunc(ctx, db.pool, begin(txTimeout), func(tx pgx.Tx) error { return f(ctx, store.New(tx)) })
}

// TakeTurn runs f unless another replica is doing the same job. The lock belongs to a transaction, so it
// works through a pooler, and the server frees it if its holder freezes.
func (db DB) TakeTurn(ctx context.Context, job string, f func(context.Context) error) (ran bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, TurnTimeout)
	defer cancel()
	err = pgx.BeginTxFunc(ctx, db.pool, begin(TurnTimeout), func(tx pgx.Tx) (err error) {
		if ran, err = store.New(tx).TryLock(ctx, job); !ran {
			return err
		}
		return f(ctx)
	})
	return ran, err
}

// begin has each statement planned for its arguments, since an optional filter decides which index will do.
func begin(idleLimit time.Duration) pgx.TxOptions {
	return pgx.TxOptions{BeginQuery: fmt.Sprintf("BEGIN ISOLATION LEVEL READ COMMITTED; "+
		"SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL idle_in_transaction_session_timeout = %d",
		(idleLimit + time.Second).Milliseconds())}
}
