package messaging

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// behindAfter is how long a consumer may hold a delivery before it reports a backlog.
const behindAfter = time.Second

// consumer keeps one queue consumed. Deliveries go through dispatch.go to inbox.go, and on to failure.go
// if they fail.
type consumer struct {
	bus      *Bus
	queue    string
	handlers map[string]Handler
	topology broker.Topology
	log      *slog.Logger
	metrics  consumerMetrics
	health   health
	// oldest is the unacked delivery that has been held longest, if any.
	oldest atomic.Pointer[delivery]
}

func newConsumer(b *Bus, queue string, handlers []Handler) *consumer {
	c := &consumer{
		bus: b, queue: queue, handlers: map[string]Handler{}, metrics: b.metrics.forQueue(queue),
		topology: b.config.topology(func(s Subscription) bool { return s.Queue == queue }),
		log:      b.log.With("queue", queue, "consumer_name", b.config.Name),
	}
	c.topology.RetryDelays = b.config.RetryDelays
	for _, handler := range handlers {
		if _, twice := c.handlers[handler.eventType]; twice {
			panic(fmt.Sprintf("messaging: queue %q has two handlers for %q", queue, handler.eventType))
		}
		c.handlers[handler.eventType] = handler
	}
	return c
}

// consume handles deliveries for the life of one connection.
func (c *consumer) consume(ctx context.Context) (connected bool, err error) {
	defer func() { c.health.set(cmp.Or(err, ctx.Err())) }()
	if err := c.bus.register(ctx, c.topology.Bindings); err != nil {
		return false, err
	}
	conn, err := c.bus.dialer.Dial(ctx, c.bus.config.Name+" consumer")
	if err != nil {
		return false, err
	}
	// Closing hands every unacked delivery back to the queue.
	defer conn.Close()
	if err := conn.Declare(ctx, c.topology); err != nil {
		return false, err
	}
	deliveries, err := conn.Consume(ctx, c.queue, c.bus.config.Prefetch)
	if err != nil {
		return false, err
	}
	c.health.set(nil)
	c.log.InfoContext(ctx, "consuming")
	return true, c.dispatch(ctx, conn, deliveries)
}

// reportBehind lets reconciliation tell a slow consumer from a lost message.
func (c *consumer) reportBehind(ctx context.Context) (bool, error) {
	if oldest := c.oldest.Load(); oldest == nil || time.Since(oldest.received) < behindAfter {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return false, store.New(c.bus.pool).MarkBehind(ctx, c.queue)
}

// delivery is one message on its way through a consumer.
type delivery struct {
	broker.Delivery
	received    time.Time
	aggregateID string
	call        func(context.Context, Tx) error
	unreadable  error
	// settled means that its effect, its retry or its dead letter is durable, so it may be acked.
	settled bool
}

func (c *consumer) receive(from broker.Delivery) *delivery {
	d := &delivery{Delivery: from, received: time.Now()}
	d.unreadable = decode(d, c.handlers)
	if d.Redelivered {
		c.metrics.redeliveries.Inc()
	}
	return d
}

// attempt comes from our own header. The broker's redelivered flag is also set on messages that were only prefetched.
func (d *delivery) attempt() int { return d.Failure.Attempts + 1 }

func (d *delivery) correlationID() string { return text.Bounded(d.CorrelationID, broker.MaxName) }

// traced returns ctx within the message's trace.
func (d *delivery) traced(ctx context.Context) context.Context {
	return tracing.Restore(ctx, d.Headers[broker.HeaderTraceparent], d.Headers[broker.HeaderTracestate])
}

func (c *consumer) report(ctx context.Context, level slog.Level, what string, d *delivery, more ...slog.Attr) {
	if !c.log.Enabled(ctx, level) {
		return
	}
	c.log.LogAttrs(d.traced(ctx), level, what, append([]slog.Attr{
		slog.String("message_id", d.ID), slog.String("correlation_id", d.CorrelationID),
		slog.String("causation_id", d.Headers[broker.HeaderCausationID]), slog.String("routing_key", d.Type),
		slog.String("aggregate_id", d.aggregateID), slog.Int("attempt", d.attempt()), slog.Bool("redelivered", d.Redelivered),
	}, more...)...)
}
