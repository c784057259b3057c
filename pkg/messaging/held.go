package messaging

import (
	"context"
	"fmt"
	"sync"
	"time"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	// maxTaken bounds the held events that a consumer has in memory.
	maxTaken = 64
	// heldLease is how long a held event stays with a replica that may have died, and heldPoll how often
	// the others look for such events.
	heldLease = 10 * time.Second
	heldPoll  = 2 * time.Second
)

// releaser feeds held events back to a consumer when their turn has come. From there they go the way of any
// delivery: a row leaves the table with its handler's commit, or once its retry or dead letter is confirmed.
type releaser struct {
	*subscriber
	handlers map[string]Handler
	// maxBytes bounds the bodies that are taken, give or take one.
	maxBytes int
	wake     loop.Signal
	to       chan<- *delivery

	mu sync.Mutex
	// taken holds the size of each event, by id, that is on its way through this consumer.
	taken map[string]int
}

func (r *releaser) run(ctx context.Context) {
	loop.Job{Name: "releasing held events", Log: r.log, Every: heldPoll, Wake: r.wake, Step: r.step}.Run(ctx)
}

func (r *releaser) step(ctx context.Context) (more bool, err error) {
	taken, bytes := r.inHand()
	if len(taken) == maxTaken || bytes >= r.maxBytes {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	rows, err := r.db.queries().TakeHeld(ctx, store.TakeHeldParams{
		Queue: r.queue, Lease: heldLease, Taken: taken,
		MaxRows: int32(maxTaken - len(taken)), MaxBytes: int64(r.maxBytes - bytes),
	})
	if err != nil {
		return false, fmt.Errorf("take held events: %w", err)
	}
	for _, row := range rows {
		r.release(row)
	}
	return false, nil
}

func (r *releaser) inHand() (ids []string, bytes int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ids = make([]string, 0, len(r.taken))
	for id, size := range r.taken {
		ids, bytes = append(ids, id), bytes+size
	}
	return ids, bytes
}

func (r *releaser) release(row store.TakeHeldRow) {
	d := newDelivery(&broker.Delivery{
		Message: broker.Message{
			ID:            row.MessageID,
			Type:          row.Type,
			CorrelationID: row.CorrelationID,
			ContentType:   "application/json",
			Headers:       lineage.DecodeHeaders(row.Headers),
			Body:          row.Body,
		},
		Redelivered: row.Takings > 1,
	}, r.handlers, r.options)
	d.Timestamp = d.Time()
	d.settleHeld = func(failed bool) { r.settle(d.ID, failed) }

	r.mu.Lock()
	r.taken[d.ID] = len(row.Body)
	r.mu.Unlock()
	r.to <- d // there is room for maxTaken
}

// settle stands in for the ack. If a failed event's row stays, it is taken again, as after a lost ack.
func (r *releaser) settle(id string, failed bool) {
	if failed {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = r.db.queries().Unhold(ctx, store.UnholdParams{Queue: r.queue, MessageIds: []string{id}})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.taken, id)
	r.wake.Notify()
}
