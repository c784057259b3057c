package messaging

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/broker"
)

const (
	// maxWorkers is how many transactions a consumer runs at once.
	maxWorkers = 4
	// maxBatch is how many messages may share a transaction.
	maxBatch = 64
	// batchTime is how long a transaction should take. Slow handlers get smaller batches, down to one message.
	batchTime = 250 * time.Millisecond
	// gatherTime is the longest a message waits for company while another transaction is running.
	gatherTime = 5 * time.Millisecond
)

// dispatcher decides which deliveries run together and when they are acked. One goroutine owns it.
type dispatcher struct {
	unacked   []*delivery     // in the order delivered
	waiting   []*delivery     // those of them that no worker has taken
	busy      map[string]bool // aggregates that a worker has
	workers   int
	batchSize int
}

// finished is a worker's report on its batch.
type finished struct {
	batch   []*delivery
	settled []*delivery
	took    time.Duration
}

// dispatch runs until ctx ends or the deliveries do, and returns once its workers have.
func (c *consumer) dispatch(ctx context.Context, conn *broker.Conn, deliveries broker.Deliveries) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	// Fetching stops with ctx; transactions that have begun get a little longer.
	working, abandon := loop.Linger(ctx, drainGrace)
	defer abandon()
	defer c.oldest.Store(nil)

	// No more than Prefetch deliveries are ever unacked, so a send on these never blocks.
	failures := make(chan failure, c.bus.config.Prefetch)
	rerouted := make(chan *delivery, c.bus.config.Prefetch)
	done := make(chan finished)
	helpers.Go(func() { c.reroute(working, failures, rerouted) })
	helpers.Go(func() {
		for loop.Sleep(ctx, broker.RedeclareEvery) {
			if err := conn.Declare(working, c.topology); err != nil {
				stop(err)
			}
		}
	})

	d := dispatcher{busy: map[string]bool{}, batchSize: 1}
	gather := time.NewTimer(gatherTime)
	defer gather.Stop()
	stopping, abandoned := ctx.Done(), working.Done()
	// While stopping, wait for the workers, and for the failures they passed on to be sent.
	for stopping != nil || d.workers > 0 || abandoned != nil && len(d.unacked) > len(d.waiting) {
		var err error
		select {
		case raw, open := <-deliveries:
			if !open {
				deliveries, abandoned, err = nil, nil, broker.ErrDeliveriesEnded
				break
			}
			d.add(c.receive(broker.Read(raw)))
		case f := <-done:
			d.finish(f)
			err = c.ack(&d, f.settled...)
		case one := <-rerouted:
			err = c.ack(&d, one)
		case <-gather.C:
		case <-stopping:
			stopping, deliveries = nil, nil
			c.health.set(context.Cause(ctx))
		case <-abandoned:
			abandoned = nil
		}
		if err != nil {
			stop(err)
		}
		for ctx.Err() == nil {
			batch, wait := d.next()
			if wait > 0 {
				gather.Reset(wait)
			}
			if batch == nil {
				break
			}
			helpers.Go(func() {
				began := time.Now()
				settled := c.process(ctx, working, batch, failures)
				done <- finished{batch, settled, time.Since(began)}
			})
		}
		c.oldest.Store(d.oldest())
	}
	return context.Cause(ctx)
}

func (d *dispatcher) add(one *delivery) {
	d.unacked = append(d.unacked, one)
	d.waiting = append(d.waiting, one)
}

func (d *dispatcher) oldest() *delivery {
	if len(d.unacked) == 0 {
		return nil
	}
	return d.unacked[0]
}

// next takes a batch for a new worker, or says how long to wait for one. An idle consumer never waits.
func (d *dispatcher) next() (batch []*delivery, wait time.Duration) {
	if d.workers == maxWorkers || len(d.waiting) == 0 {
		return nil, 0
	}
	if wait := gatherTime - time.Since(d.waiting[0].received); wait > 0 && d.workers > 0 && len(d.waiting) < d.batchSize {
		return nil, wait
	}

	// Once a message is passed over, later ones of its aggregate must not overtake it.
	passed, ids := map[string]bool{}, map[string]bool{}
	d.waiting = slices.DeleteFunc(d.waiting, func(one *delivery) bool {
		if len(batch) > 0 && (len(batch) >= d.batchSize || batch[0].runsAlone()) {
			return false
		}
		if d.busy[one.aggregateID] || passed[one.aggregateID] || ids[one.ID] || len(batch) > 0 && one.runsAlone() {
			passed[one.aggregateID] = true
			return false
		}
		batch, ids[one.ID] = append(batch, one), true
		return true
	})
	for _, one := range batch {
		d.busy[one.aggregateID] = true
	}
	if batch != nil {
		d.workers++
	}
	return batch, 0
}

// runsAlone keeps a message that is likely to fail from rolling others back.
func (d *delivery) runsAlone() bool { return d.unreadable != nil || d.attempt() > 1 }

func (d *dispatcher) finish(f finished) {
	d.workers--
	for _, one := range f.batch {
		delete(d.busy, one.aggregateID)
	}
	fits := int(batchTime * time.Duration(len(f.batch)) / max(f.took, 1))
	d.batchSize = max(1, min(fits, 2*d.batchSize, maxBatch))
}

// ack acknowledges settled deliveries. A multiple ack covers every earlier delivery on the channel, other
// workers' too, so it is used only for an unbroken run from the oldest.
func (c *consumer) ack(d *dispatcher, settled ...*delivery) error {
	for _, one := range settled {
		one.settled = true
	}
	var err error
	run := 0
	for run < len(d.unacked) && d.unacked[run].settled {
		run++
	}
	if run > 0 {
		err = d.unacked[run-1].Ack(true)
	}
	for _, one := range d.unacked[run:] {
		if one.settled && err == nil {
			err = one.Ack(false)
		}
	}
	d.unacked = slices.DeleteFunc(d.unacked, func(one *delivery) bool { return one.settled })
	if err != nil {
		return fmt.Errorf("ack: %w", err)
	}
	c.metrics.acks.Add(float64(len(settled)))
	return nil
}
