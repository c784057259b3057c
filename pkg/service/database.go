package service

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/orderflow/internal/postgres"
)

// Two replicas of the four services fit PostgreSQL's default 100 connections, with room for their job runners.
const defaultPoolSize = 8

// newPool connects to nothing yet.
func newPool(ctx context.Context, url string) (pool *pgxpool.Pool, err error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser cannot always hide the password in a URL that it failed to read.
		return nil, errors.New("DATABASE_URL must be a URL such as postgres://user:password@host:5432/database, " +
			"and any files it names must be readable")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	config.PingTimeout = postgres.PingTimeout
	postgres.Prepare(config.ConnConfig)

	// After a failover the old primary may stay up, read-only. Only new connections find the new one.
	// A server that has ended one session has usually ended them all, and each would fail a request.
	keepOpen := config.ConnConfig.OnPgError
	config.ConnConfig.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if postgres.HasCode(err, pgerrcode.ReadOnlySQLTransaction, pgerrcode.AdminShutdown) {
			go pool.Reset()
		}
		return keepOpen(conn, err)
	}
	// The pool is never closed: that waits for connections that may be stuck, and the process is ending anyway.
	return pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
}

// checkPool returns nil if the database takes writes.
func checkPool(ctx context.Context, pool *pgxpool.Pool) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	err := postgres.Writable(ctx, pool)
	if errors.Is(err, postgres.ErrReadOnly) {
		pool.Reset()
	}
	return postgres.Advise(err)
}

// databaseGauge is what an alert goes by, since the gauges that come from the database vanish with it.
func databaseGauge(pool *pgxpool.Pool) prometheus.Collector {
	options := prometheus.GaugeOpts{Name: "service_database_up", Help: "1 while the database answers and takes writes."}
	return prometheus.NewGaugeFunc(options, func() float64 {
		if checkPool(context.Background(), pool) != nil {
			return 0
		}
		return 1
	})
}

// DB is the DBTX interface that sqlc generates for pgx.
type DB interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// ReadCommitted returns a DB that runs each statement as a read-committed transaction of its own, even on a server
// whose default isolation level is stricter.
func ReadCommitted(pool *pgxpool.Pool) DB { return postgres.ReadCommitted{Pool: pool} }

// Unavailable reports whether err means that the database could not be reached or could not work. A commit that
// fails this way may or may not have happened.
func Unavailable(err error) bool { return postgres.Unavailable(err) }
