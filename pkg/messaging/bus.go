package messaging

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	migrations "example.com/orderflow/db/migrations/messaging"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	// drainGrace is how long work in progress may go on after Run's context ends.
	drainGrace = 5 * time.Second
	// queryTimeout bounds the library's own statements, so that a dead connection cannot hold a loop.
	queryTimeout = 10 * time.Second
)

// Bus is one service's outbox, relay and consumers.
type Bus struct {
	config    Config
	pool      *pgxpool.Pool
	dialer    *broker.Dialer
	log       *slog.Logger
	metrics   *metrics
	relay     *relay // nil without Config.Exchange
	consumers []*consumer
}

// Migrate creates or upgrades the messaging_* tables, which have a migration history of their own.
// Replicas may call it together. The URL must not go through a transaction-mode pooler.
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
	dialer, err := broker.NewDialer(config.URL)
	if err != nil {
		return nil, fmt.Errorf("messaging: Config.URL: %w", err)
	}
	b := &Bus{config: config, pool: pool, dialer: dialer, log: config.Logger, metrics: newMetrics(config.Metrics)}
	dialer.OnError = b.metrics.brokerError
	if config.Exchange != "" {
		b.relay = newRelay(b)
	}
	return b, nil
}

// Subscribe has Run consume a queue from Config.Subscriptions, with one handler for each event type.
// Call it before Run. It panics on a mistake in that wiring.
func (b *Bus) Subscribe(queue string, handlers ...Handler) {
	if !slices.ContainsFunc(b.config.Subscriptions, func(s Subscription) bool { return s.Queue == queue }) {
		panic(fmt.Sprintf("messaging: queue %q is not in Config.Subscriptions", queue))
	}
	if b.consumerOf(queue) != nil {
		panic(fmt.Sprintf("messaging: queue %q is subscribed twice", queue))
	}
	b.consumers = append(b.consumers, newConsumer(b, queue, handlers))
}

func (b *Bus) consumerOf(queue string) *consumer {
	for _, c := range b.consumers {
		if c.queue == queue {
			return c
		}
	}
	return nil
}

// Run relays, consumes and prunes until ctx ends, reconnecting for as long as it takes. Then it gives work
// in progress five seconds to finish. Whatever is left goes back to its queue or stays in the outbox.
func (b *Bus) Run(ctx context.Context) {
	var running sync.WaitGroup
	start := func(job loop.Job) { running.Go(func() { job.Run(ctx) }) }
	if b.relay != nil {
		defer b.relay.sender.Close()
		start(loop.Job{Name: "relay", Log: b.log, Every: relayPoll, Wake: b.relay.wake, Step: b.relay.step})
	}
	for _, c := range b.consumers {
		start(loop.Job{Name: "consumer", Log: c.log, Step: c.consume})
		start(loop.Job{Name: "backlog report", Log: c.log, Every: behindAfter, Step: c.reportBehind})
	}
	start(loop.Job{Name: "pruning", Log: b.log, Every: pruneEvery, Step: b.prune})
	running.Wait()
}

// Ready returns nil once every subscribed queue is being consumed. The relay has no say: a producer can
// take work while the broker is down.
func (b *Bus) Ready() error {
	var problems []error
	for _, c := range b.consumers {
		if err := c.health.get(); err != nil {
			problems = append(problems, fmt.Errorf("not consuming %s: %w", c.queue, err))
		}
	}
	return errors.Join(problems...)
}

// register records when each queue was first known. It runs before the queue is declared or published
// to, so that reconciliation never takes a lost event for one from before the subscription.
func (b *Bus) register(ctx context.Context, bindings []broker.Binding) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var queues []string
	for _, binding := range bindings {
		queues = append(queues, binding.Queue)
	}
	if err := store.New(b.pool).RegisterSubscriptions(ctx, queues); err != nil {
		return fmt.Errorf("register subscriptions: %w", err)
	}
	return nil
}

// health is the last word from a loop on its link to the broker.
type health struct {
	mu      sync.Mutex
	started bool
	err     error
}

func (h *health) set(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.started, h.err = true, err
}

func (h *health) get() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.started {
		return errors.New("not connected yet")
	}
	return h.err
}
