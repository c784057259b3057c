package messaging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/handover"
	"example.com/orderflow/pkg/messaging/internal/pacing"
)

const (
	// relayPoll is the fallback for rows that no wake-up announces: retries, and those of a replica that died.
	relayPoll = 2 * time.Second
	// lastMarkTime is how long a relay that is stopping has for the events that were handed over.
	lastMarkTime = time.Second
	// stepTimeout allows for the wait for room in a capped queue, and then for the confirms.
	stepTimeout = pacing.Patience + broker.ConfirmTimeout + transaction.IdleMargin
)

// publisher keeps the relay connected, and runs it whenever rows are due.
type publisher struct {
	relay
	health broker.Health
	// started means that the steps before the first connection have been taken.
	started bool
	paced   bool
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
	loop.Job{Name: "relay", Log: p.db.Log, Every: relayPoll, Wake: p.db.doorbell.Signal, Step: p.publishDue}.Run(ctx)

	p.db.desk.Close()
	ctx, stop := loop.Linger(ctx, lastMarkTime)
	defer stop()
	p.publishHandedOver(ctx)
	if err := p.markHandedOver(ctx); err != nil {
		p.db.Log.WarnContext(ctx, "the last events were not marked, and will be sent again", "error", err)
	}
}

func (p *publisher) publishDue(ctx context.Context) (more bool, err error) {
	defer func() {
		if err != nil {
			p.db.desk.Close()
		}
	}()
	// Connect before claiming, so that an outage costs no row an attempt.
	notConnected := p.connect(ctx)
	step, cancel := stepContext(ctx)
	defer cancel()
	if notConnected != nil {
		return false, errors.Join(notConnected, p.markHandedOver(step))
	}
	p.publishHandedOver(step)
	if p.unmarked.canWait() && !p.db.doorbell.IsRinging() {
		return false, nil
	}
	// Mark before claiming, since a claim passes over the aggregate of a reserved row.
	if err := p.markHandedOver(step); err != nil {
		return false, err
	}
	if due, err := p.anyDue(ctx); err != nil || !due {
		return false, err
	}
	return false, p.drain(ctx)
}

func (p *publisher) drain(ctx context.Context) error {
	p.db.desk.Close() // so that no event overtakes those in the table
	p.db.doorbell.Answer()
	more, err := p.flow.Drain(ctx, func(ctx context.Context, batch *pacing.Batch) error {
		ctx, cancel := stepContext(ctx)
		defer cancel()
		return p.step(ctx, batch)
	})
	if err != nil {
		return fmt.Errorf("relay a batch: %w", err)
	}
	if more {
		p.db.doorbell.Ring()
	}
	p.db.desk.Open(p.flow.RoomAside())
	return nil
}

func (p *publisher) connect(ctx context.Context) error {
	if !p.started {
		if err := register(ctx, p.db, p.sender.Topology.Bindings); err != nil {
			return err
		}
		if err := p.outwaitReservations(ctx); err != nil {
			return err
		}
		p.started = true
	}
	err := p.sender.Prepare(ctx)
	p.health.Set(err)
	if err == nil && !p.paced { // only now is it known what caps the queues have
		p.flow.Pacer, p.paced = pacing.NewPacer(p.sender), true
	}
	return err
}

// outwaitReservations lets the rows that a crash has left reserved go first.
func (p *publisher) outwaitReservations(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	seconds, err := p.db.queries().ReservedForSeconds(ctx)
	loop.Sleep(ctx, min(time.Duration(seconds*float64(time.Second)), handover.Lease))
	return err
}

// anyDue spares an idle service a whole transaction at every poll.
func (p *publisher) anyDue(ctx context.Context) (bool, error) {
	if p.db.doorbell.IsRinging() {
		return true, nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return p.db.queries().AnyDue(ctx)
}

// stepContext lets a step that has begun finish during a shutdown.
func stepContext(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := loop.Linger(ctx, drainGrace)
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	return ctx, func() { cancel(); stop() }
}
