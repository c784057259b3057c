package postgres

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// idlePoll is the longest pause between two looks for a connection that has been given back.
const idlePoll = 10 * time.Millisecond

// Acquire takes a connection. A pool fails a caller for whom the server refuses a new one, as it does at max_connections,
// though the connections that the pool holds still work. This waits for one of those instead.
func Acquire(ctx context.Context, pool *pgxpool.Pool) (*pgxpool.Conn, error) {
	for {
		conn, err := pool.Acquire(ctx)
		if refusedByServer := Code(err) != ""; !refusedByServer || !awaitIdle(ctx, pool) {
			return conn, err
		}
	}
}

// awaitIdle reports false if the pool holds no connection, or ctx ends first.
func awaitIdle(ctx context.Context, pool *pgxpool.Pool) bool {
	for {
		switch stat := pool.Stat(); {
		case stat.IdleConns() > 0:
			return true
		case stat.AcquiredConns() == 0:
			return false
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(rand.N(idlePoll)):
		}
	}
}

// releasing gives a batch's connection back when its results are closed.
type releasing struct {
	pgx.BatchResults
	conn *pgxpool.Conn
}

func (r releasing) Close() error {
	defer r.conn.Release()
	return r.BatchResults.Close()
}
