package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	siblingIdleTime = 30 * time.Second
	// PingTimeout bounds a pool's check of an idle connection, which hangs if the network dropped it silently.
	PingTimeout = time.Second
)

// Sibling returns a small pool with the settings of another, for work that must go on while that one is exhausted.
// It connects only when it is used. The caller must close it.
func Sibling(pool *pgxpool.Pool, size int32) *pgxpool.Pool {
	config := pool.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = size, 0, 0
	config.MaxConnIdleTime, config.HealthCheckPeriod, config.PingTimeout = siblingIdleTime, siblingIdleTime/2, PingTimeout
	keepOpen := config.ConnConfig.OnPgError
	config.ConnConfig.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		demoted := HasCode(err, pgerrcode.ReadOnlySQLTransaction) // only a new connection finds the new primary
		return (keepOpen == nil || keepOpen(conn, err)) && !demoted
	}
	sibling, _ := pgxpool.NewWithConfig(context.Background(), config) // it fails only for a size below 1
	return sibling
}
