package messaging

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/flow"
	"example.com/orderflow/pkg/messaging/internal/pipeline"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/messaging/internal/telemetry"
)

const (
	// queryTimeout bounds the library's own statements, so that a dead connection cannot hold a loop.
	queryTimeout = 10 * time.Second
	// drainGrace is how long work in progress may go on after Run's context ends.
	drainGrace = 5 * time.Second
	// idleMargin keeps the server's limit on idle transactions above our own deadlines.
	idleMargin = 5 * time.Second

	// noQueue is the queue of a transaction that is not a consumer's.
	noQueue = ""

	maxCollisions  = 10
	collisionPause = 5 * time.Millisecond
)

// database is the service's database, with what its transactions need to know of the bus.
type database struct {
	pool    *pgxpool.Pool
	log     *slog.Logger
	metrics *telemetry.Metrics
	// timeout is how long a user's function may take, unless its queue has a limit of its own.
	timeout time.Duration
	// exchange is empty for a service that does not publish.
	exchange  string
	sendsTo   []string
	listeners []func(topic string)
	// doorbell tells the relay that rows are waiting.
	doorbell *flow.Doorbell
}

// queries runs each of the library's statements as a transaction of its own.
func (db *database) queries() *store.Queries { return store.New(postgres.ReadCommitted{Pool: db.pool}) }

// transaction is an open transaction, with what is to happen once it commits.
type transaction struct {
	*pipeline.Tx
	db *database
	// queue is the one being consumed, if any.
	queue string

	mu sync.Mutex
	// hooks are the user's, and signals the library's own.
	hooks, signals []func()
	topics         []string
	enqueued       bool
	applied, stale int
}

// begin opens a transaction whose user may be silent for up to timeout. A consumer's, for which queue is
// set, is sealed against its handlers' own COMMIT.
func (db *database) begin(ctx context.Context, queue string, timeout time.Duration) (*transaction, error) {
	return db.open(ctx, queue, pipeline.Options{IdleLimit: idleLimit(timeout), Sealed: queue != ""})
}

func idleLimit(timeout time.Duration) time.Duration { return max(timeout, queryTimeout) + idleMargin }

func (db *database) open(ctx context.Context, queue string, options pipeline.Options) (*transaction, error) {
	tx, err := pipeline.Open(ctx, db.pool, options)
	if err != nil {
		return nil, err
	}
	return &transaction{Tx: tx, db: db, queue: queue}, nil
}

// retryCollisions calls transact again after a deadlock or a serialization failure.
func (db *database) retryCollisions(ctx context.Context, transact func() error) error {
	for collisions := 1; ; collisions++ {
		err := transact()
		if !postgres.Collided(err) || collisions == maxCollisions {
			return err
		}
		db.metrics.Collisions.Inc()
		if !loop.Sleep(ctx, rand.N(collisionPause<<collisions)) {
			return err
		}
	}
}

// queries runs the library's own statements. One with no result is sent with the next, or with the commit.
func (t *transaction) queries() *store.Queries { return store.New(pipeline.Eager{Loan: t.Lend()}) }

// note changes the fields under mu, which a goroutine that a handler left behind may be reaching for.
func (t *transaction) note(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

// committed does what was waiting for the commit. Nothing here can fail the transaction any more.
func (t *transaction) committed(ctx context.Context) {
	t.mu.Lock()
	hooks, enqueued, applied, stale := t.hooks, t.enqueued, t.applied, t.stale
	signals, topics := t.signals, t.topics
	t.mu.Unlock()

	if enqueued {
		t.db.doorbell.Ring()
	}
	if applied+stale > 0 {
		t.db.metrics.Guards(t.queue, applied, stale)
	}
	for _, signal := range signals {
		signal()
	}
	for _, listener := range t.db.listeners {
		for _, topic := range topics {
			listener(topic)
		}
	}
	for _, hook := range hooks {
		t.runHook(ctx, hook)
	}
}

func (t *transaction) runHook(ctx context.Context, hook func()) {
	ctx, cancel := guard.WithTimeout(context.WithoutCancel(ctx), t.db.timeout)
	defer cancel()
	err := guard.Run(ctx, func(context.Context) error {
		hook()
		return nil
	})
	if err != nil {
		t.db.log.ErrorContext(ctx, "an AfterCommit function failed; its transaction has committed", "error", err)
	}
}
