package postgres

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/postgres/internal/store"
)

const (
	lookEvery = 10 * time.Millisecond
	// recentLooks is how long before its end a wait must be seen to explain a failure.
	recentLooks = 25
	// lookTimeout is how long a server that is in good order may take to answer.
	lookTimeout = 3 * time.Second
)

// Finding is what a Probe saw.
type Finding struct {
	// Down means that the probe lost the server too.
	Down bool
	// Blocked means that the transaction waited for someone else's lock, at its end or for most of its time.
	Blocked bool
	// Contended means that someone else held a lock of any kind from before the user's code began until after it ended.
	Contended bool
}

// Probe watches one transaction from a second connection. A failed query does not show whether the database or the
// user's code was at fault: a lost connection may be a restart or the code's own deadline, and the code can raise any
// SQLSTATE. Whoever opens a Probe must close it.
//
// A lock counts as someone else's only if its holder was there before the user's code began. A later holder may be that
// very code, on another connection, and waiting for it would never end.
type Probe struct {
	pool    *pgxpool.Pool
	conn    *pgxpool.Conn
	earlier []string
	stop    chan struct{}
	finding chan Finding
}

// OpenProbe starts watching the transaction that tx belongs to. It takes no connection from the pool.
func OpenProbe(ctx context.Context, pool *pgxpool.Pool, tx store.DBTX) (_ *Probe, err error) {
	p := &Probe{pool: Sibling(pool, 1), stop: make(chan struct{}), finding: make(chan Finding, 1)}
	backend, err := store.New(tx).Backend(ctx)
	if err == nil {
		p.conn, err = p.pool.Acquire(ctx)
	}
	if err == nil {
		p.earlier, err = store.New(p.conn).LockHolders(ctx, backend)
	}
	if err != nil {
		p.disconnect()
		return nil, err
	}
	go func() { p.finding <- p.watch(backend) }()
	return p, nil
}

func (p *Probe) watch(backend int32) Finding {
	var looks, waits, lastWait int
	for stopped := false; !stopped; {
		select {
		case <-p.stop:
			stopped = true // after one more look, which is sure to begin after the transaction's end
		case <-time.After(lookEvery):
		}
		blocked, err := p.anyEarlier(store.New(p.conn).Blockers, backend)
		if err != nil {
			return Finding{Down: true}
		}
		if looks++; blocked {
			waits, lastWait = waits+1, looks
		}
	}
	waitedAtTheEnd := waits > 0 && looks-lastWait <= recentLooks
	contended, err := p.anyEarlier(store.New(p.conn).LockHolders, backend)
	return Finding{Down: err != nil, Blocked: waitedAtTheEnd || waits > looks/2, Contended: contended}
}

// anyEarlier reports whether the query lists a holder from before the user's code began.
func (p *Probe) anyEarlier(list func(context.Context, int32) ([]string, error), backend int32) (bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookTimeout)
	defer cancel()
	holders, err := list(ctx, backend)
	return slices.ContainsFunc(holders, func(holder string) bool { return slices.Contains(p.earlier, holder) }), err
}

// Close ends the watch, and says what was seen.
func (p *Probe) Close() Finding {
	close(p.stop)
	defer p.disconnect()
	return <-p.finding
}

func (p *Probe) disconnect() {
	if p.conn != nil {
		p.conn.Release()
	}
	go p.pool.Close() // which waits for a connection that the network has dropped
}
