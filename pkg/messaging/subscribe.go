package messaging

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/pkg/loop"
)

const (
	defaultWorkers = 4
	// defaultMaxBatch is for a queue with SharedTx.
	defaultMaxBatch = 64
	defaultPrefetch = 256
	// sharedPrefetch lets each worker's next batch arrive while it runs this one.
	sharedPrefetch = 2 * defaultWorkers * defaultMaxBatch
)

// Options are one queue's own settings. A field left at zero takes its default, or the one in Config.
type Options struct {
	// Workers is how many transactions run at once, each on a connection from the pool. By default the service's queues share three
	// quarters of the pool, and each has at least 4. A queue with SharedTx has 4.
	Workers int
	// SharedTx lets several messages share one transaction, which is several times quicker. Each handler then sees the
	// role, settings, temporary tables, locks and now() of those before it. Without it, each has a transaction of its own.
	SharedTx bool
	// MaxBatch is how many messages may share a transaction. A number above 1 implies SharedTx, whose default is 64.
	MaxBatch int
	// Timeout replaces Config.HandlerTimeout.
	Timeout time.Duration
	// RetryDelays replaces Config.RetryDelays and Config.NoRetries.
	RetryDelays []time.Duration
	// NoRetries dead-letters a message at its first failure.
	NoRetries bool

	// InOrder gives each aggregate's events to their handlers in the order of their numbers, however they arrive. An
	// event that arrives early waits in the database, and one that fails holds back those after it. An event type with
	// no handler is counted and skipped. The events need a Sequence method, and the queue's patterns must end in "#".
	//
	// A new queue ignores the aggregates that began before it subscribed, unless History is set. If you turn InOrder on
	// for an existing queue, each aggregate goes on from where it had got to.
	InOrder bool
	// History makes a new ordered queue also take the aggregates that began before it subscribed. Their earlier events
	// must then be sent with "orderctl resend".
	History bool
	// IgnoreUnknownTypes acks a type that has no handler, where the default is to dead-letter it.
	IgnoreUnknownTypes bool
	// Refillable says that the handlers have no effect outside this service's database, not even through a job or
	// an event. If the database is restored from a backup, ops then sends what it has forgotten without asking.
	Refillable bool
}

func (o Options) validate() error {
	switch {
	case o.Workers < 0 || o.MaxBatch < 0 || o.Timeout < 0 || anyNegative(o.RetryDelays):
		return errors.New("the options hold a negative number or duration")
	case o.NoRetries && len(o.RetryDelays) > 0:
		return errors.New("the options have both NoRetries and RetryDelays")
	case o.History && !o.InOrder:
		return errors.New("the options have History without InOrder")
	}
	return nil
}

// withDefaults leaves RetryDelays empty if, and only if, there are no retries.
func (o Options) withDefaults(timeout time.Duration, delays []time.Duration) Options {
	if o.SharedTx {
		o.MaxBatch = cmp.Or(o.MaxBatch, defaultMaxBatch)
	}
	o.MaxBatch = cmp.Or(o.MaxBatch, 1)
	o.Timeout = cmp.Or(o.Timeout, timeout)
	if len(o.RetryDelays) == 0 && !o.NoRetries {
		o.RetryDelays = delays
	}
	return o
}

// workers leaves a quarter of the pool to the service's other work.
func (o Options) workers(pool, queues int) int {
	if sharesTx := o.MaxBatch > 1; sharesTx {
		return cmp.Or(o.Workers, defaultWorkers)
	}
	return cmp.Or(o.Workers, max(defaultWorkers, pool*3/4/queues))
}

// prefetch is the default for a queue with these options.
func (o Options) prefetch() int {
	if o.SharedTx || o.MaxBatch > 1 {
		return sharedPrefetch
	}
	return defaultPrefetch
}

func anyNegative(durations []time.Duration) bool {
	return slices.ContainsFunc(durations, func(d time.Duration) bool { return d < 0 })
}

// Subscribe has Run consume a queue from Config.Subscriptions, with one handler for each event type.
// Call it before Run. If it returns an error, the service also refuses to start, so you need not check it.
func (b *Bus) Subscribe(queue string, handlers ...Handler) error {
	return b.SubscribeWith(queue, Options{}, handlers...)
}

// SubscribeWith is Subscribe with settings for this queue alone.
func (b *Bus) SubscribeWith(queue string, options Options, handlers ...Handler) error {
	c, err := b.newConsumer(queue, options, handlers)
	if err != nil {
		return b.db.wiring.Refuse(fmt.Errorf("messaging: queue %q: %w", queue, err))
	}
	b.consumers = append(b.consumers, c)
	return nil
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
		prefetch: broker.Prefetch{Count: cmp.Or(b.config.Prefetch, options.prefetch()), Bytes: b.config.PrefetchBytes},
	}
	for _, s := range b.config.Subscriptions {
		if s.Queue != queue || s.Foreign == nil {
			continue
		}
		im, err := newImporter(*s.Foreign, b.config.URL, c)
		if err != nil {
			return nil, err
		}
		c.importers = append(c.importers, im)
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
