package messaging

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	migrations "example.com/orderflow/db/migrations/messaging"
	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/admin"
	"example.com/orderflow/pkg/messaging/internal/starts"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/messaging/internal/telemetry"
)

// Bus is one service's outbox, relay and consumers.
type Bus struct {
	config    Config
	db        *database
	dialer    *broker.Dialer
	publisher *publisher // nil for a service that publishes nothing
	consumers []*consumer
	starts    *starts.Watch
	erasers   []Eraser
	headline  func(ctx context.Context, aggregateID string) (string, error)
	states    func(context.Context, adminapi.SendState) ([]admin.State, error)
}

// Migrate creates or upgrades the messaging_* tables, which have a migration history of their own.
// Replicas may call it together. It logs what it waits for to slog.Default.
func Migrate(ctx context.Context, databaseURL string) error {
	return postgres.Migrate(ctx, databaseURL, postgres.History{Owner: postgres.MessagingHistory, Files: migrations.Files})
}

// New checks the configuration. It connects to nothing, so it works while the servers are down.
// The pool needs five connections for each subscribed queue and two for the relay to run at full speed.
func New(pool *pgxpool.Pool, config Config) (*Bus, error) {
	config = config.withDefaults()
	if err := config.validate(); err != nil {
		return nil, fmt.Errorf("messaging: %w", err)
	}
	dialer := &broker.Dialer{} // which is never used by a service that has only transactions and jobs
	if config.URL != "" || config.needsBroker() {
		var err error
		if dialer, err = broker.NewDialer(config.URL); err != nil {
			return nil, fmt.Errorf("messaging: Config.URL: %w", err)
		}
	}
	metrics := telemetry.NewMetrics(config.Metrics)
	dialer.OnError = metrics.BrokerError
	transactions := transaction.NewDB(pool, transaction.Config{
		Log: config.Logger, Timeout: config.HandlerTimeout, RefuseCommit: "messaging_refuse_commit", OnCollision: metrics.Collisions.Inc,
	})
	shared := &wiring.Service{Name: config.Name, DB: transactions, Gate: guard.NewGate(), Dialer: dialer, Migrations: map[string]bool{}}
	db := &database{DB: transactions, wiring: shared, metrics: metrics, exchange: config.Exchange, sendsTo: config.SendsTo, wakeRelay: loop.NewSignal()}
	b := &Bus{config: config, db: db, dialer: dialer, starts: starts.NewWatch(postgres.ReadCommitted{Pool: pool}, shared.Gate)}
	shared.Deliver = func(ctx context.Context, queue string, message *broker.Delivery) error {
		c := b.consumerOf(queue)
		return c.supervise(ctx, []*delivery{newDelivery(message, c.handlers, c.options)}, applyOnce)
	}
	if len(config.exchanges()) > 0 {
		b.publisher = newPublisher(db, dialer, config)
	}
	return b, nil
}

// Wiring is what the bus shares with this module's other packages, such as jobs. A program has no use for it.
func (b *Bus) Wiring() *wiring.Service { return b.db.wiring }

// InTx runs f in a transaction, and commits if f returns nil. After a deadlock or a serialization failure
// it runs f again, so f must have no effect outside tx. The server ends a transaction that sits idle for
// longer than Config.HandlerTimeout (at least 10 s) plus 5 s, which frees the locks of a dead client.
func (b *Bus) InTx(ctx context.Context, f func(tx Tx) error) error {
	return b.db.Run(ctx, transaction.Options{}, func(handle *transaction.Handle) error { return f(b.Wrap(handle)) })
}

// InSharedTx is like InTx, but lets concurrent callers share one commit, which is several times faster under load. A
// caller shares only if all its statements are deferred, as those of Enqueue are, and each of its own is an INSERT,
// UPDATE, DELETE or MERGE. If a shared transaction fails or has to wait for a lock, each caller's statements are sent
// again in a transaction of their own.
func (b *Bus) InSharedTx(ctx context.Context, f func(tx Tx) error) error {
	return b.db.Run(ctx, transaction.Options{Shared: true}, func(handle *transaction.Handle) error { return f(b.Wrap(handle)) })
}

// Run relays, consumes and prunes until ctx ends, reconnecting for as long as it takes. Then it gives work
// in progress five seconds to finish. Whatever is left goes back to its queue or stays in the outbox.
//
// It panics if Subscribe has returned an error, rather than run without that queue.
func (b *Bus) Run(ctx context.Context) {
	if err := b.db.wiring.Mistakes(); err != nil {
		panic(err.Error())
	}
	var running sync.WaitGroup
	start := func(run func(context.Context)) { running.Go(func() { run(ctx) }) }
	if b.publisher != nil {
		start(b.publisher.run)
	}
	for _, c := range b.consumers {
		c.options.Workers = c.options.workers(int(b.db.Pool.Stat().MaxConns()), len(b.consumers))
		start(c.run)
		for _, im := range c.importers {
			start(im.run)
		}
	}
	expired := store.Pruning(b.db.queries(), b.config.OutboxRetention, b.config.InboxRetention)
	start(loop.Job{Name: "pruning", Log: b.db.Log, Every: postgres.PruneEvery, Step: b.db.Pruner.Step(expired)}.Run)
	running.Wait()
}

// Ready returns nil while every subscribed queue is being consumed. It wraps [ErrStalled] if a consumer holds messages
// and has finished none for five seconds longer than its handlers' timeout. It does not check the relay, because a
// producer can accept work while the broker is down.
func (b *Bus) Ready() error {
	var problems []error
	for _, c := range b.consumers {
		problems = append(problems, c.ready())
		for _, im := range c.importers {
			problems = append(problems, im.ready())
		}
	}
	return errors.Join(problems...)
}

const (
	queryTimeout = transaction.QueryTimeout
	// drainGrace is how long work in progress may go on after Run's context ends.
	drainGrace = 5 * time.Second

	// noQueue is the queue of a transaction that is not a consumer's.
	noQueue = ""
)

// database is the service's database, with what its transactions need to know of the bus.
type database struct {
	*transaction.DB
	wiring  *wiring.Service
	metrics *telemetry.Metrics
	// exchange is empty for a service that does not publish.
	exchange string
	sendsTo  []string
	// wakeRelay says that rows are waiting.
	wakeRelay loop.Signal
}

// queries runs each of the library's statements as a transaction of its own.
func (db *database) queries() *store.Queries { return store.New(postgres.ReadCommitted{Pool: db.Pool}) }

// queriesIn runs the library's own statements in tx. One with no result is sent with the next, or with the commit.
func queriesIn(tx *transaction.Tx) *store.Queries { return store.New(tx.NewHandle().Own()) }
