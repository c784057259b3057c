// Package witness tells a transaction that failed by its own doing from one that the database failed.
//
// An error cannot say which. A lost connection may be a restart, or the handler's own deadline; a handler can
// raise any SQLSTATE. So the transaction is run again while a second connection watches the server.
package witness

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	lookEvery = 10 * time.Millisecond
	// recentLooks is how long before its end a wait must be seen to explain a failure.
	recentLooks = 25
	// lookTimeout is how long a server that is in good order may take to answer.
	lookTimeout = 3 * time.Second
)

// Testimony is what a witness saw.
type Testimony int

const (
	// Healthy means that the server answered throughout, and that no lock explains the failure.
	Healthy Testimony = iota
	// Locked means that the transaction waited for someone else's lock, at its end or for most of its time.
	Locked
	// Down means that the witness lost the server too.
	Down
)

// Witness watches one transaction. Whoever calls one must close it.
type Witness struct {
	conn      *pgx.Conn
	stop      chan struct{}
	testimony chan Testimony
}

// Call takes a connection out of the pool for good. Were it only borrowed, witnesses could fill a small pool
// and leave their transactions none.
func Call(ctx context.Context, pool *pgxpool.Pool) (*Witness, error) {
	pooled, err := pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	return &Witness{conn: pooled.Hijack()}, nil
}

// Watch starts watching the transaction that tx belongs to.
func (w *Witness) Watch(ctx context.Context, tx store.DBTX) error {
	backend, err := store.New(tx).Backend(ctx)
	if err != nil {
		return err
	}
	w.stop, w.testimony = make(chan struct{}), make(chan Testimony, 1)
	go func() { w.testimony <- w.watch(backend) }()
	return nil
}

func (w *Witness) watch(backend int32) Testimony {
	var looks, waits, lastWait int
	for stopped := false; !stopped; {
		select {
		case <-w.stop:
			stopped = true // after one more look, which is sure to begin after the transaction's end
		case <-time.After(lookEvery):
		}
		ctx, cancel := context.WithTimeout(context.Background(), lookTimeout)
		waiting, err := store.New(w.conn).WaitsForLock(ctx, backend)
		cancel()
		if err != nil {
			return Down
		}
		if looks++; waiting {
			waits, lastWait = waits+1, looks
		}
	}
	waitedAtTheEnd := waits > 0 && looks-lastWait <= recentLooks
	if waitedAtTheEnd || waits > looks/2 {
		return Locked
	}
	return Healthy
}

// Close ends the watch, and says what was seen.
func (w *Witness) Close() Testimony {
	seen := Down
	if w.stop != nil {
		close(w.stop)
		seen = <-w.testimony
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookTimeout)
	defer cancel()
	_ = w.conn.Close(ctx)
	return seen
}
