package messaging

import (
	"context"
	"slices"
	"time"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/pacing"
)

const (
	// relayPoll is the fallback for rows that no wake-up announces: retries, and those of a replica that died.
	relayPoll = 2 * time.Second
	// stepTimeout allows for the wait for room in a capped queue, and then for the confirms.
	stepTimeout = pacing.Patience + broker.ConfirmTimeout + transaction.IdleMargin
)

// publisher keeps the relay connected, and runs it whenever rows are due.
type publisher struct {
	relay
	health            broker.Health
	registered, paced bool
}

func newPublisher(db *database, dialer *broker.Dialer, config Config) *publisher {
	topology := config.topology(func(s Subscription) bool { return slices.Contains(config.exchanges(), s.Exchange) })
	topology.Exchanges = config.exchanges()
	for _, pattern := range config.OptionalEvents {
		sink := broker.Binding{Queue: config.Exchange + ".optional", Exchange: config.Exchange, Pattern: pattern}
		topology.Optional = append(topology.Optional, sink)
	}
	sender := &broker.Sender{Dialer: dialer, Name: config.Name + " relay", Topology: topology}

	p := &publisher{
		relay: relay{db: db, sender: sender, service: config.Name},
	}
	up := func() bool { return p.health.Get() == nil }
	p.observe = db.metrics.ForRelay(db.Pool, db.Log, up, sender.Blocked)
	return p
}

func (p *publisher) run(ctx context.Context) {
	defer p.sender.Close()
	loop.Job{Name: "relay", Log: p.db.Log, Every: relayPoll, Wake: p.db.wakeRelay, Step: p.publishDue}.Run(ctx)
}

func (p *publisher) publishDue(ctx context.Context) (more bool, err error) {
	if err := p.connect(ctx); err != nil { // before claiming, so that an outage costs no row an attempt
		return false, err
	}
	return p.flow.Drain(ctx, func(ctx context.Context, batch *pacing.Batch) error {
		ctx, stop := loop.Linger(ctx, drainGrace) // a step that has begun may finish during a shutdown
		defer stop()
		ctx, cancel := context.WithTimeout(ctx, stepTimeout)
		defer cancel()
		return p.step(ctx, batch)
	})
}

func (p *publisher) connect(ctx context.Context) error {
	if !p.registered {
		if err := register(ctx, p.db, p.sender.Topology.Bindings); err != nil {
			return err
		}
		p.registered = true
	}
	err := p.sender.Prepare(ctx)
	p.health.Set(err)
	if err == nil && !p.paced { // only now is it known what caps the queues have
		p.flow.Pacer, p.paced = pacing.NewPacer(p.sender), true
	}
	return err
}
