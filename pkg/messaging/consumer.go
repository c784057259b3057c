package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/dispatch"
	"example.com/orderflow/pkg/messaging/internal/progress"
	"example.com/orderflow/pkg/messaging/internal/starts"
	"example.com/orderflow/pkg/messaging/internal/telemetry"
)

// stallMargin is how much longer than its handlers' timeout a consumer may go without finishing a message.
const stallMargin = 5 * time.Second

// ErrStalled is wrapped by [Bus.Ready] while a consumer holds messages and finishes none of them.
var ErrStalled = errors.New("no progress")

// consumer keeps one queue connected to its inbox.
type consumer struct {
	*subscriber
	handlers map[string]Handler
	dialer   *broker.Dialer
	service  string
	topology broker.Topology
	prefetch broker.Prefetch

	// importers fill the queue from foreign ones.
	importers []*importer
	// turnCame wakes the releaser of an ordered queue.
	turnCame loop.Signal

	health broker.Health
	// stream is nil between connections.
	stream atomic.Pointer[broker.Stream]
}

func (c *consumer) run(ctx context.Context) {
	// Reports go on until the last message has been settled, which is past the end of ctx.
	reporting, stopReporting := context.WithCancel(context.WithoutCancel(ctx))
	var reports sync.WaitGroup
	reports.Go(func() { progress.Report(reporting, c.log, c.db.queries(), c.queue, &c.stream) })
	loop.Job{Name: "consumer", Log: c.log, Step: c.consume}.Run(ctx)
	stopReporting()
	reports.Wait()
}

// consume handles deliveries for the life of one connection.
func (c *consumer) consume(ctx context.Context) (connected bool, err error) {
	defer func() { c.health.Set(cmp.Or(err, ctx.Err())) }()
	if err := register(ctx, c.db, c.topology.Bindings); err != nil {
		return false, err
	}
	if err := c.beginOrder(ctx); err != nil {
		return false, err
	}
	conn, err := c.dialer.Dial(ctx, c.service+" consumer")
	if err != nil {
		return false, err
	}
	defer conn.Close() // which hands every unacked delivery back to the queue
	if err := conn.Declare(ctx, c.topology); err != nil {
		return false, err
	}
	stream, err := conn.Consume(ctx, c.queue, c.prefetch)
	if err != nil {
		return false, err
	}
	c.stream.Store(stream)
	defer c.stream.Store(nil)
	c.health.Set(nil)
	c.log.InfoContext(ctx, "consuming")
	return true, c.serve(ctx, stream)
}

// beginOrder learns when an ordered queue first subscribed, which may be now.
func (c *consumer) beginOrder(ctx context.Context) (err error) {
	if c.ordering == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	c.ordering.start, err = c.db.queries().BeginOrder(ctx, c.queue)
	return err
}

// serve runs until ctx or the stream ends, and returns once the work in progress has.
func (c *consumer) serve(ctx context.Context, stream *broker.Stream) error {
	// Fetching stops first. Transactions that have begun get a little longer.
	fetching, stopFetching := context.WithCancelCause(ctx)
	defer stopFetching(nil)
	working, stopWorking := loop.Linger(fetching, drainGrace)
	defer stopWorking()

	sender := &broker.Sender{Dialer: c.dialer, Name: c.service + " retries", Topology: c.topology}
	mostInHand := c.prefetch.Count + maxTaken
	forwarder := broker.NewForwarder(sender, mostInHand, c.log)
	in := inbox{
		subscriber: c.subscriber,
		stream:     stream,
		retrier:    &retrier{subscriber: c.subscriber, stream: stream, forwarder: forwarder},
	}

	decoded := make(chan *delivery, mostInHand)
	var helpers sync.WaitGroup
	helpers.Go(func() { forwarder.Run(working, stream.Ended) })
	helpers.Go(func() {
		deliveries := &receiver{subscriber: c.subscriber, handlers: c.handlers, stream: stream, to: decoded}
		err := deliveries.run(fetching)
		c.health.Set(err)
		stopFetching(err)
	})
	if c.ordering != nil {
		held := &releaser{
			subscriber: c.subscriber, handlers: c.handlers, maxBytes: c.prefetch.Bytes,
			wake: c.turnCame, to: decoded, taken: map[string]int{},
		}
		helpers.Go(func() { held.run(fetching) })
	}

	limits := dispatch.Limits{Workers: c.options.Workers, MaxBatch: c.options.MaxBatch}
	dispatch.Run(fetching, limits, decoded, func(batch []*delivery) dispatch.Outcome { return in.process(working, batch) })
	forwarder.Finish()
	helpers.Wait()
	return context.Cause(fetching)
}

func (c *consumer) progress() broker.Progress {
	if stream := c.stream.Load(); stream != nil {
		return stream.Progress()
	}
	return broker.Progress{}
}

func (c *consumer) oldest() time.Duration { return c.progress().Oldest }

func (c *consumer) stalled() bool { return c.progress().SinceAck > c.options.Timeout+stallMargin }

func (c *consumer) ready() error {
	if err := c.health.Get(); err != nil {
		return fmt.Errorf("not consuming %s: %w", c.queue, err)
	}
	if c.stalled() {
		return fmt.Errorf("%w on %s: it holds messages, and has finished none for %s",
			ErrStalled, c.queue, c.progress().SinceAck.Round(time.Second))
	}
	return nil
}

// subscriber is what every stage of a consumer shares: its queue's settings, and its way of reporting.
type subscriber struct {
	db      *database
	queue   string
	options Options
	// ordering is nil without Options.InOrder.
	ordering *ordering
	starts   *starts.Watch
	log      *slog.Logger
	metrics  *telemetry.Consumer
}

// ack lets the broker forget messages whose effect, retry or dead letter is durable. If the ack is lost they
// come again, as duplicates.
func (s *subscriber) ack(stream *broker.Stream, batch ...*delivery) {
	var settled []*broker.Delivery
	for _, d := range batch {
		if d.settleHeld != nil {
			d.settleHeld(d.failed)
		} else {
			settled = append(settled, d.Delivery)
		}
	}
	if len(settled) > 0 && stream.Ack(settled...) == nil {
		s.metrics.Acks.Add(float64(len(settled)))
	}
}
