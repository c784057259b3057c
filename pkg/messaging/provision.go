package messaging

import (
	"context"
	"fmt"
	"io"
	"slices"

	"example.com/orderflow/internal/broker"
)

// WriteDefinitions writes every queue in Config.Subscriptions, with its exchange, bindings and retry queues, as
// definitions that RabbitMQ imports. Call it after Subscribe. See [Topology.Provisioned].
func (b *Bus) WriteDefinitions(w io.Writer) error {
	others := b.config.topology(func(s Subscription) bool { return b.consumerOf(s.Queue) == nil })
	others.RetryDelays = b.config.RetryDelays
	return b.dialer.WriteDefinitions(w, append(b.needs().Topologies, others)...)
}

// Check tries each node of the broker, the topology and the user's permissions, and returns every problem that it
// finds. It changes nothing. Call it after Subscribe.
func (b *Bus) Check(ctx context.Context) error {
	return b.dialer.Check(ctx, b.config.Name+" check", b.needs())
}

func (b *Bus) needs() broker.Needs {
	deadLettersOnly := b.config.topology(func(Subscription) bool { return false })
	needs := broker.Needs{Topologies: []broker.Topology{deadLettersOnly}}
	if b.publisher != nil {
		needs.Topologies = append(needs.Topologies, b.publisher.sender.Topology)
		needs.Writes = append(b.config.exchanges(), broker.DefaultExchange) // which re-sends go through
	}
	for _, c := range b.consumers {
		needs.Topologies = append(needs.Topologies, c.topology)
		needs.Reads = append(needs.Reads, c.queue)
		needs.Writes = append(needs.Writes, broker.DefaultExchange, broker.DeadLetterExchange)
	}
	slices.Sort(needs.Writes)
	needs.Writes = slices.Compact(needs.Writes)
	return needs
}

// register records when each queue was first known. It runs before the queue is declared or published
// to, so that reconciliation never takes a lost event for one from before the subscription.
func register(ctx context.Context, db *database, bindings []broker.Binding) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var queues []string
	for _, binding := range bindings {
		queues = append(queues, binding.Queue)
	}
	if err := db.queries().RegisterSubscriptions(ctx, queues); err != nil {
		return fmt.Errorf("register subscriptions: %w", err)
	}
	return nil
}
