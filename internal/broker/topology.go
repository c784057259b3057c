package broker

import (
	"maps"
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
	// Quorum queues drop a message at its 21st delivery, and restarts count. -1 would turn that off on
	// RabbitMQ 4, but on 3.10 it destroys the message at the first requeue.
	unreachableDeliveryLimit = math.MaxInt32

	// Every queue is declared with its type, since a virtual host can have another as its default.
	queueType = "x-queue-type"
	queueMode = "x-queue-mode"
)

// Binding routes an exchange's matching messages to a queue.
type Binding struct{ Queue, Exchange, Pattern string }

// Topology is everything that one process needs to exist on the broker.
type Topology struct {
	Quorum bool
	// Provisioned means that someone else makes it, and we only look.
	Provisioned bool
	// Caps has the limits of the classic work queues that have any.
	Caps      map[string]Cap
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

// layout is topologies spelled out: the arguments of each exchange and queue by its name, and the bindings.
type layout struct {
	exchanges, queues map[string]amqp.Table
	bindings          []Binding
	// caps has an entry for each classic work queue.
	caps map[string]Cap
}

func layoutOf(topologies ...Topology) layout {
	l := layout{exchanges: map[string]amqp.Table{DeadLetterExchange: {}}, queues: map[string]amqp.Table{}, caps: map[string]Cap{}}
	withAlternate := amqp.Table{"alternate-exchange": DeadLetterExchange}
	for _, t := range topologies {
		l.add(Binding{DeadLetterQueue, DeadLetterExchange, "#"}, t.deadLetterQueue())
		for _, exchange := range t.Exchanges {
			l.exchanges[exchange] = withAlternate
		}
		for _, b := range t.Bindings {
			l.exchanges[b.Exchange] = withAlternate
			l.add(b, t.workQueue(b.Queue))
			if !t.Quorum {
				l.caps[b.Queue] = t.Caps[b.Queue]
			}
			for _, delay := range t.RetryDelays {
				l.queues[RetryQueue(b.Queue, delay)] = t.retryQueue(b.Queue, delay)
			}
		}
		for _, b := range t.Optional {
			l.add(b, amqp.Table{queueType: "classic", "x-max-length": int64(0)})
		}
	}
	return l
}

func (l *layout) add(b Binding, queueArguments amqp.Table) {
	l.queues[b.Queue] = queueArguments
	if !slices.Contains(l.bindings, b) {
		l.bindings = append(l.bindings, b)
	}
}

func names(objects map[string]amqp.Table) []string { return slices.Sorted(maps.Keys(objects)) }

func (t Topology) deadLetterQueue() amqp.Table {
	if t.Quorum {
		return amqp.Table{queueType: "quorum", "x-delivery-limit": unreachableDeliveryLimit}
	}
	return amqp.Table{queueType: "classic", queueMode: "lazy"}
}

func (t Topology) workQueue(name string) amqp.Table {
	if t.Quorum {
		return replicated(amqp.Table{"x-dead-letter-exchange": DeadLetterExchange})
	}
	return t.Caps[name].addTo(amqp.Table{queueType: "classic", "x-dead-letter-exchange": DeadLetterExchange})
}

// retryQueue expires into the default exchange, so that a retry reaches the queue that failed and no other.
func (t Topology) retryQueue(queue string, delay time.Duration) amqp.Table {
	args := amqp.Table{
		queueType:                   "classic",
		"x-message-ttl":             delay.Milliseconds(),
		"x-dead-letter-exchange":    "",
		"x-dead-letter-routing-key": queue,
	}
	if t.Quorum {
		return replicated(args)
	}
	return args
}

func replicated(args amqp.Table) amqp.Table {
	args[queueType] = "quorum"
	args["x-delivery-limit"] = unreachableDeliveryLimit
	args["x-dead-letter-strategy"] = "at-least-once"
	// Without reject-publish the broker falls back to at-most-once dead-lettering, with only a log line.
	args["x-overflow"] = "reject-publish"
	return args
}

func without(args amqp.Table, name string) amqp.Table {
	args = maps.Clone(args)
	delete(args, name)
	return args
}
