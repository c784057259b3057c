package transaction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/postgres"
)

const (
	// QueryTimeout bounds the library's own statements, so that a dead connection cannot hold a loop.
	QueryTimeout = 10 * time.Second
	// IdleMargin keeps the server's limit on idle transactions above our own deadlines.
	IdleMargin = 5 * time.Second

	maxCollisions  = 10
	collisionPause = 5 * time.Millisecond
)

// Config is what transactions need beside a pool.
type Config struct {
	Log *slog.Logger
	// Timeout is how long a user's function may take, unless its transaction has a limit of its own.
	Timeout time.Duration
	// RefuseCommit names a function in the database that raises an error. With it, the user's code cannot end the transaction.
	RefuseCommit string
	// OnCollision, if set, is called for each transaction that is run again.
	OnCollision func()
}

// DB opens transactions on one pool.
type DB struct {
	Config
	Pool       *pgxpool.Pool
	Pruner     postgres.Pruner
	poolConfig *pgxpool.Config
	sharer     *sharer
	joined     *commitWatch
}

// NewDB connects to nothing.
func NewDB(pool *pgxpool.Pool, config Config) *DB {
	db := &DB{Config: config, Pool: pool, Pruner: postgres.NewPruner()}
	if pool != nil {
		db.poolConfig = pool.Config()
	}
	db.sharer, db.joined = &sharer{db: db}, &commitWatch{db: db, open: map[int64]*watched{}}
	return db
}

// Run calls f in a transaction, and commits if f returns nil. After a collision it calls f again.
func (db *DB) Run(ctx context.Context, options Options, f func(*Handle) error) error {
	return db.retryCollisions(ctx, func() error { return db.runOnce(ctx, options, f) })
}

func (db *DB) runOnce(ctx context.Context, options Options, f func(*Handle) error) error {
	t, err := db.Open(ctx, options)
	if err != nil {
		return err
	}
	defer t.Close()
	handle := t.NewHandle()
	err = cmp.Or(guard.Defuse(f(handle)), handle.End())
	if err == nil {
		err = t.Commit(ctx)
	}
	brokeMidway := t.broken()
	t.Close()
	if err == nil {
		t.announceCommit(ctx)
		return nil
	}
	// pgx closes the connection itself when ctx ends mid-statement. That is a timeout, not an outage.
	// So it does over an argument that it cannot encode.
	unencodable := errors.As(err, new(pgx.ErrPreprocessingBatch)) && !postgres.Unavailable(err)
	connectionLost := brokeMidway && ctx.Err() == nil && !unencodable
	if connectionLost || postgres.Refusing(err) {
		return fmt.Errorf("%w: %w", postgres.ErrUnavailable, err)
	}
	return err
}

// retryCollisions calls transact again after a deadlock, a serialization failure or a lock that was held only briefly.
func (db *DB) retryCollisions(ctx context.Context, transact func() error) error {
	for collisions := 1; ; collisions++ {
		err := transact()
		collided := postgres.Collided(err) || errors.As(err, new(briefLockError))
		if !collided || collisions == maxCollisions {
			return err
		}
		if db.OnCollision != nil {
			db.OnCollision()
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(rand.N(collisionPause << collisions)):
		}
	}
}
