package messaging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"

	migrations "example.com/orderflow/db/migrations/messaging"
	"example.com/orderflow/internal/bridge"
	"example.com/orderflow/internal/crashes"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/prune"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/commits"
	"example.com/orderflow/pkg/messaging/internal/flow"
	"example.com/orderflow/pkg/messaging/internal/starts"
	"example.com/orderflow/pkg/messaging/internal/telemetry"
)

// Bus is one service's outbox, relay and consumers.
type Bus struct {
	bridgeEnd
	config    Config
	db        *database
	dialer    *broker.Dialer
	publisher *publisher // nil for a service that publishes nothing
	consumers []*consumer
	commits   *commits.Watch
	starts    *starts.Watch
	erasers   []Eraser
	listState func(context.Context, StateQuery) ([]Event, error)
}

type bridgeEnd = bridge.End[Tx]

// Migrate creates or upgrades the messaging_* tables, which have a migration history of their own.
// Replicas may call it together. It logs what it waits for to slog.Default.
func Migrate(ctx context.Context, databaseURL string) error {
	return postgres.Migrate(ctx, databaseURL, "messaging", migrations.Files)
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
	db := &database{
		DB: transaction.NewDB(pool, transaction.Config{
			Log: config.Logger, Timeout: config.HandlerTimeout, Seal: "messaging_refuse_commit", OnCollision: metrics.Collisions.Inc,
		}),
		metrics:  metrics,
		exchange: config.Exchange,
		sendsTo:  config.SendsTo,
		doorbell: flow.NewDoorbell(),
	}
	dialer.OnError = db.metrics.BrokerError

	gate := crashes.NewGate()
	b := &Bus{
		bridgeEnd: bridge.NewEnd(bridge.Parts[Tx]{DB: db.DB, Gate: gate, Wrap: db.wrap}),
		config:    config,
		db:        db,
		dialer:    dialer,
		commits:   commits.NewWatch(pool, db.doorbell.Ring),
		starts:    starts.NewWatch(postgres.ReadCommitted{Pool: pool}, gate),
	}
	if len(config.exchanges()) > 0 {
		b.publisher = newPublisher(db, dialer, config)
	}
	return b, nil
}

// InTx runs f in a transaction, and commits if f returns nil. After a deadlock or a serialization failure
// it runs f again, so f must have no effect outside tx. The server ends a transaction that sits idle for
// longer than Config.HandlerTimeout (at least 10 s) plus 5 s, which frees the locks of a dead client.
func (b *Bus) InTx(ctx context.Context, f func(tx Tx) error) error {
	return b.db.Run(ctx, transaction.Options{}, func(loan *transaction.Loan) error { return f(b.db.wrap(loan)) })
}

// InSharedTx is InTx for an f that only defers its statements, as Enqueue does. They may then commit together with
// other callers', which under load is several times quicker, so leave the transaction's settings alone. If any of
// them fails or has to wait, each caller's are sent again on their own. Any other f gets a transaction to itself.
func (b *Bus) InSharedTx(ctx context.Context, f func(tx Tx) error) error {
	return b.db.Run(ctx, transaction.Options{Shared: true}, func(loan *transaction.Loan) error { return f(b.db.wrap(loan)) })
}

// Subscribe has Run consume a queue from Config.Subscriptions, with one handler for each event type.
// Call it before Run. It panics on a mistake in that wiring.
func (b *Bus) Subscribe(queue string, handlers ...Handler) {
	b.SubscribeWith(queue, Options{}, handlers...)
}

// SubscribeWith is Subscribe with settings for this queue alone.
func (b *Bus) SubscribeWith(queue string, options Options, handlers ...Handler) {
	c, err := b.newConsumer(queue, options, handlers)
	if err != nil {
		panic(fmt.Sprintf("messaging: queue %q: %v", queue, err))
	}
	b.consumers = append(b.consumers, c)
}

func (b *Bus) newConsumer(queue string, options Options, handlers []Handler) (*consumer, error) {
	topology := b.config.topology(func(s Subscription) bool { return s.Queue == queue })
	if len(topology.Bindings) == 0 {
		return nil, errors.New("it is not in Config.Subscriptions")
	}
	if b.consumerOf(queue) != nil {
		return nil, errors.New("it is subscribed twice")
	}
	if err := options.validate(); err != nil {
		return nil, err
	}
	if options.InOrder {
		if err := checkOrderable(topology.Bindings, handlers); err != nil {
			return nil, err
		}
	}
	byType := map[string]Handler{}
	for _, handler := range handlers {
		if _, twice := byType[handler.eventType]; twice {
			return nil, fmt.Errorf("it has two handlers for %q", handler.eventType)
		}
		byType[handler.eventType] = handler
	}

	options = options.withDefaults(b.config.HandlerTimeout, b.config.RetryDelays)
	topology.RetryDelays = options.RetryDelays
	c := &consumer{
		subscriber: &subscriber{
			db:      b.db,
			queue:   queue,
			options: options,
			starts:  b.starts,
			log:     b.db.Log.With("queue", queue, "consumer_name", b.config.Name),
		},
		handlers: byType,
		turnCame: loop.NewSignal(),
		dialer:   b.dialer,
		service:  b.config.Name,
		topology: topology,
		prefetch: broker.Prefetch{Count: b.config.Prefetch, Bytes: b.config.PrefetchBytes},
	}
	c.metrics = b.db.metrics.ForQueue(queue, c.stalled, c.oldest)
	if options.InOrder {
		c.ordering = &ordering{history: options.History, retention: b.config.InboxRetention, turnCame: c.turnCame.Notify}
		b.db.metrics.WatchHeld(b.db.Pool, queue)
	}
	return c, nil
}

// checkOrderable refuses a queue that could wait for ever for a number that it is never sent.
func checkOrderable(bindings []broker.Binding, handlers []Handler) error {
	for _, binding := range bindings {
		if binding.Pattern != "#" && !strings.HasSuffix(binding.Pattern, ".#") {
			return fmt.Errorf(`InOrder needs patterns that end in "#", and %q could leave numbers out`, binding.Pattern)
		}
	}
	for _, handler := range handlers {
		if !handler.sequenced {
			return fmt.Errorf("InOrder needs events with a Sequence method, and %s has none", handler.eventType)
		}
	}
	return nil
}

func (b *Bus) consumerOf(queue string) *consumer {
	if i := slices.IndexFunc(b.consumers, func(c *consumer) bool { return c.queue == queue }); i >= 0 {
		return b.consumers[i]
	}
	return nil
}

// OfferState lets an operator send each aggregate's current state to a subscriber, long after its events have been
// pruned. list returns one event for each aggregate, which must say all that a subscriber needs. Call it before Run.
func (b *Bus) OfferState(list func(context.Context, StateQuery) ([]Event, error)) { b.listState = list }

// AddEraser gives the service a part in "orderctl erase". Call it before Run.
func (b *Bus) AddEraser(eraser Eraser) { b.erasers = append(b.erasers, eraser) }

// Run relays, consumes and prunes until ctx ends, reconnecting for as long as it takes. Then it gives work
// in progress five seconds to finish. Whatever is left goes back to its queue or stays in the outbox.
func (b *Bus) Run(ctx context.Context) {
	var running sync.WaitGroup
	start := func(run func(context.Context)) { running.Go(func() { run(ctx) }) }
	if b.publisher != nil {
		start(b.publisher.run)
		start(b.commits.Job(b.db.Log).Run)
	}
	for _, c := range b.consumers {
		start(c.run)
	}
	expired := pruning(b.db, b.config.OutboxRetention, b.config.InboxRetention)
	start(loop.Job{Name: "pruning", Log: b.db.Log, Every: prune.Every, Step: expired.Step}.Run)
	running.Wait()
}

// Ready returns nil while every subscribed queue is being consumed. A consumer that holds messages, and has
// finished none for five seconds longer than its handlers' timeout, is not ready: see [ErrStalled].
// The relay has no say, since a producer can take work while the broker is down.
func (b *Bus) Ready() error {
	var problems []error
	for _, c := range b.consumers {
		problems = append(problems, c.ready())
	}
	return errors.Join(problems...)
}
