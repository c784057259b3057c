package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/store"
)

const (
	// runnerConnections serve claims, polls and the endings that run no code of the user's.
	runnerConnections = 3
	// borrowTime is how long a job waits for a connection of the service's before it tries its kind's own.
	borrowTime = 100 * time.Millisecond
	closeTime  = time.Second
)

// connections keep the runner going whatever jobs and handlers do to the service's pool. All but that pool are
// opened only when they are needed.
type connections struct {
	service *pgxpool.Pool
	// borrowed has a place for each connection that jobs' transactions may take from the service: half of them.
	borrowed chan struct{}
	// own has the runner's connections, and one more for each kind. renewals has one, which nothing else can take.
	own, renewals *pgxpool.Pool
	ownDB         *transaction.DB
	// queries are planned by their indexes.
	queries *store.Queries
}

func openConnections(service *transaction.DB, kinds int) *connections {
	return newConnections(service, postgres.Sibling(service.Pool, int32(runnerConnections+kinds)), postgres.Sibling(service.Pool, 1))
}

// shareConnections uses the service's pool for everything, and must not be closed.
func shareConnections(service *transaction.DB) *connections {
	return newConnections(service, service.Pool, service.Pool)
}

func newConnections(service *transaction.DB, own, renewals *pgxpool.Pool) *connections {
	return &connections{
		service:  service.Pool,
		borrowed: make(chan struct{}, max(service.Pool.Stat().MaxConns()/2, 1)),
		own:      own,
		renewals: renewals,
		ownDB:    transaction.NewDB(own, transaction.Config{Log: service.Log}),
		queries:  store.New(postgres.ReadCommitted{Pool: own, ByIndex: true}),
	}
}

// close does not wait long for a connection that the network has dropped.
func (c *connections) close() {
	closed := make(chan struct{})
	go func() {
		c.renewals.Close()
		c.own.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(closeTime):
	}
}

// forKind supplies one kind's transactions. They borrow from the service while that has room, and otherwise take turns
// on the kind's own connection. So a kind that is slow holds up no other.
func (c *connections) forKind() transaction.Acquire {
	reserved := make(chan struct{}, 1)
	return func(ctx context.Context) (*pgxpool.Conn, func(), error) {
		if c.tryToBorrow() {
			if conn, released, err := acquire(ctx, c.service, borrowTime, c.borrowed); err == nil {
				return conn, released, nil
			}
		}
		for {
			select {
			case <-ctx.Done():
				return nil, nil, ctx.Err()
			case reserved <- struct{}{}:
				return acquire(ctx, c.own, queryTimeout, reserved)
			case c.borrowed <- struct{}{}:
				conn, released, err := acquire(ctx, c.service, borrowTime, c.borrowed)
				if exhausted := errors.Is(err, context.DeadlineExceeded); !exhausted {
					return conn, released, err
				}
			}
		}
	}
}

// tryToBorrow takes a place among those who borrow, if one is free and the service's pool has room.
func (c *connections) tryToBorrow() bool {
	if stat := c.service.Stat(); stat.AcquiredConns() == stat.MaxConns() {
		return false
	}
	select {
	case c.borrowed <- struct{}{}:
		return true
	default:
		return false
	}
}

// acquire takes a connection for a caller who holds one of the places, and gives that place up if it fails.
func acquire(ctx context.Context, pool *pgxpool.Pool, patience time.Duration, places chan struct{}) (*pgxpool.Conn, func(), error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	leave := func() { <-places }
	conn, err := pool.Acquire(ctx)
	if err != nil {
		leave()
		return nil, nil, err
	}
	return conn, leave, nil
}
