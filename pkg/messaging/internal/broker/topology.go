package broker

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	// DeadLetterExchange takes failed, overflowed, expired and unroutable messages.
	DeadLetterExchange = "dlx"
	// DeadLetterQueue holds them.
	DeadLetterQueue = "dlq"
	// RedeclareEvery bounds how long a binding that someone removed stays missing. Nothing else would
	// tell: while another binding matches, the broker confirms and returns nothing.
	RedeclareEvery = 30 * time.Second
	// Quorum queues drop a message at its 21st delivery, and restarts count. -1 would turn that off on
	// RabbitMQ 4, but on 3.10 it destroys the message at the first requeue.
	unreachableDeliveryLimit = math.MaxInt32
)

// Binding routes an exchange's matching messages to a queue.
type Binding struct{ Queue, Exchange, Pattern string }

// Topology is everything that one process needs to exist on the broker.
type Topology struct {
	Quorum bool
	// MaxLength and TTL apply to classic work queues.
	MaxLength int
	TTL       time.Duration
	Exchanges []string
	Bindings  []Binding
	// Optional routes the event types that need no subscriber to a queue that keeps nothing. Without a
	// binding they would go to the alternate exchange, as unroutable.
	Optional []Binding
	// RetryDelays gives each bound queue one retry queue per delay. A single queue with a TTL on each
	// message would hold a short wait behind a long one.
	RetryDelays []time.Duration
}

// RetryQueue names the queue in which messages wait for delay before they return to queue.
func RetryQueue(queue string, delay time.Duration) string {
	return queue + ".retry." + delay.String()
}

// RetryQueues lists them all.
func (t Topology) RetryQueues() (queues []string) {
	for _, b := range t.Bindings {
		for _, delay := range t.RetryDelays {
			queues = append(queues, RetryQueue(b.Queue, delay))
		}
	}
	slices.Sort(queues)
	return slices.Compact(queues)
}

// Declare creates whatever is missing.
func (c *Conn) Declare(ctx context.Context, t Topology) error {
	return c.onChannel(ctx, func(ch *amqp.Channel) error {
		d := declarer{ch: ch}
		d.exchange(DeadLetterExchange, nil)
		d.queue(DeadLetterQueue, t.deadLetterQueue(c.acceptsLazyMode()))
		d.bind(Binding{DeadLetterQueue, DeadLetterExchange, "#"})
		withAlternate := amqp.Table{"alternate-exchange": DeadLetterExchange}
		for _, exchange := range t.Exchanges {
			d.exchange(exchange, withAlternate)
		}
		for _, b := range t.Bindings {
			d.exchange(b.Exchange, withAlternate)
			d.queue(b.Queue, t.workQueue())
			d.bind(b)
			for _, delay := range t.RetryDelays {
				d.queue(RetryQueue(b.Queue, delay), t.retryQueue(b.Queue, delay))
			}
		}
		for _, b := range t.Optional {
			d.queue(b.Queue, amqp.Table{"x-queue-type": "classic", "x-max-length": int64(0)})
			d.bind(b)
		}
		return d.err
	})
}

func (t Topology) deadLetterQueue(lazy bool) amqp.Table {
	switch {
	case t.Quorum:
		return amqp.Table{"x-queue-type": "quorum", "x-delivery-limit": unreachableDeliveryLimit}
	case lazy:
		return amqp.Table{"x-queue-mode": "lazy"}
	}
	return nil
}

func (t Topology) workQueue() amqp.Table {
	if t.Quorum {
		return replicated(amqp.Table{"x-dead-letter-exchange": DeadLetterExchange})
	}
	return amqp.Table{
		"x-dead-letter-exchange": DeadLetterExchange,
		"x-overflow":             "drop-head",
		"x-max-length":           int64(t.MaxLength),
		"x-message-ttl":          t.TTL.Milliseconds(),
	}
}

// retryQueue expires into the default exchange, so that a retry reaches the queue that failed and no other.
func (t Topology) retryQueue(queue string, delay time.Duration) amqp.Table {
	args := amqp.Table{"x-message-ttl": delay.Milliseconds(), "x-dead-letter-exchange": "", "x-dead-letter-routing-key": queue}
	if t.Quorum {
		return replicated(args)
	}
	return args
}

func replicated(args amqp.Table) amqp.Table {
	args["x-queue-type"] = "quorum"
	args["x-delivery-limit"] = unreachableDeliveryLimit
	args["x-dead-letter-strategy"] = "at-least-once"
	// Without reject-publish the broker falls back to at-most-once dead-lettering, with only a log line.
	args["x-overflow"] = "reject-publish"
	return args
}

func (c *Conn) acceptsLazyMode() bool {
	version, _ := c.amqp.Properties["version"].(string)
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor)
	return major < 4 || major == 4 && minor < 3
}

// declarer keeps the first error and skips the rest, since an error closes the channel.
type declarer struct {
	ch  *amqp.Channel
	err error
}

func (d *declarer) exchange(name string, args amqp.Table) {
	d.do("exchange "+name, func() error { return d.ch.ExchangeDeclare(name, "topic", true, false, false, false, args) })
}

func (d *declarer) queue(name string, args amqp.Table) {
	d.do("queue "+name, func() error {
		_, err := d.ch.QueueDeclare(name, true, false, false, false, args)
		return err
	})
}

func (d *declarer) bind(b Binding) {
	d.do("binding of "+b.Queue, func() error { return d.ch.QueueBind(b.Queue, b.Pattern, b.Exchange, false, nil) })
}

func (d *declarer) do(what string, declare func() error) {
	if d.err != nil {
		return
	}
	switch err := declare(); {
	case hasCode(err, amqp.PreconditionFailed):
		d.err = fmt.Errorf("%s already exists with other settings (%w): give every service the TOPOLOGY, "+
			"QUEUE_MAX_LENGTH and QUEUE_TTL it was made with, or let it drain and delete it", what, err)
	case err != nil:
		d.err = fmt.Errorf("declare %s: %w", what, err)
	}
}

// Unbind removes a binding, if it is there.
func (c *Conn) Unbind(ctx context.Context, b Binding) error {
	return c.remove(ctx, func(ch *amqp.Channel) error { return ch.QueueUnbind(b.Queue, b.Pattern, b.Exchange, nil) })
}

// Delete removes a queue with its messages, if it is there.
func (c *Conn) Delete(ctx context.Context, queue string) error {
	return c.remove(ctx, func(ch *amqp.Channel) error {
		_, err := ch.QueueDelete(queue, false, false, false)
		return err
	})
}

func (c *Conn) remove(ctx context.Context, f func(*amqp.Channel) error) error {
	if err := c.onChannel(ctx, f); !hasCode(err, amqp.NotFound) {
		return err
	}
	return nil
}
