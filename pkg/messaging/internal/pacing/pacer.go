package pacing

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	// Patience is how long a queue may take to fall to half of its cap.
	Patience     = 5 * time.Second
	measureEvery = 3 * time.Millisecond
	// reviewEvery is how often a relay that is being held back checks that its backlog is shrinking.
	reviewEvery = 10 * time.Second
)

// Pacer keeps a burst from overflowing a capped queue whose consumer keeps up: the burst waits in the outbox.
//
// A queue with no consumer is not waited for. Nor is one that is behind, because it stays full or because the
// outbox grows while the relay waits. Such a queue sheds, so that it cannot hold the other subscribers back.
type Pacer struct {
	sender *broker.Sender
	// caps has the length at which each capped queue overflows, and smallest the least of them.
	caps     map[string]int
	smallest int

	// allowance is how many rows may go without measuring, which spares a trickle of events the round trips.
	allowance int
	measured  bool
	behind    map[string]bool

	// reviewed is when the backlog was last counted. It is zero while nothing holds the relay back.
	reviewed time.Time
	backlog  int64
}

// NewPacer paces for the queues in the sender's topology. It returns nil if none has a cap.
func NewPacer(sender *broker.Sender) *Pacer {
	caps := map[string]int{}
	for _, binding := range sender.Topology.Bindings {
		if maxLength := sender.Dialer.MaxLength(sender.Topology, binding.Queue); maxLength > 0 {
			caps[binding.Queue] = maxLength
		}
	}
	if len(caps) == 0 {
		return nil
	}
	return &Pacer{sender: sender, caps: caps, smallest: slices.Min(slices.Collect(maps.Values(caps))), behind: map[string]bool{}}
}

// A measured batch fills a queue to three quarters. The rest is for retries, and for other relays' allowances.
func (p *Pacer) fillTo(queue string) int   { return p.caps[queue] * 3 / 4 }
func (p *Pacer) resumeAt(queue string) int { return p.caps[queue] / 2 }
func (p *Pacer) fullAllowance() int        { return p.smallest / 16 }

// room returns how many rows may be sent now, which is at least one.
func (p *Pacer) room(ctx context.Context, tx *store.Queries) (int, error) {
	p.measured = p.allowance == 0
	if !p.measured {
		return p.allowance, nil
	}
	// Relays take turns, or each would fill the same room.
	if _, err := tx.TakeRelayTurn(ctx); err != nil {
		return 0, fmt.Errorf("wait for other relays: %w", err)
	}
	room, deadline := maxRows, time.Now().Add(Patience)
	for queue := range p.caps {
		inQueue, err := p.awaitRoom(ctx, tx, queue, deadline)
		if err != nil {
			return 0, err
		}
		room = min(room, inQueue)
	}
	return room, nil
}

func (p *Pacer) awaitRoom(ctx context.Context, tx *store.Queries, queue string, deadline time.Time) (int, error) {
	for {
		ready, consumers, err := p.sender.Measure(ctx, queue)
		switch {
		case errors.Is(err, broker.ErrForbidden):
			delete(p.caps, queue)
			slog.WarnContext(ctx, "bursts are not paced for a queue that cannot be measured", "error", err)
			return maxRows, nil
		case err != nil:
			return 0, fmt.Errorf("measure %s: %w", queue, err)
		case consumers == 0:
			return maxRows, nil
		case ready <= p.resumeAt(queue):
			delete(p.behind, queue)
			return max(p.fillTo(queue)-ready, 1), nil
		case p.behind[queue]:
			return maxRows, nil
		}

		growing, err := p.backlogIsGrowing(ctx, tx)
		if err != nil {
			return 0, err
		}
		p.behind[queue] = growing || time.Now().After(deadline)
		if !loop.Sleep(ctx, measureEvery) {
			return 0, ctx.Err()
		}
	}
}

func (p *Pacer) backlogIsGrowing(ctx context.Context, tx *store.Queries) (bool, error) {
	firstCount := p.reviewed.IsZero()
	if !firstCount && time.Since(p.reviewed) < reviewEvery {
		return false, nil
	}
	backlog, err := tx.OutboxBacklog(ctx, store.BacklogCountLimit)
	if err != nil {
		return false, fmt.Errorf("count the backlog: %w", err)
	}
	growing := !firstCount && backlog.Pending >= p.backlog
	p.reviewed, p.backlog = time.Now(), backlog.Pending
	return growing, nil
}

// sent accounts for a batch. A burst is measured before each batch. A trickle gets an allowance from each
// measurement, and is measured again when it has used that up.
func (p *Pacer) sent(batch *Batch, err error) {
	if !batch.full() || err != nil { // a backlog that grows during an outage is no queue's doing
		p.reviewed = time.Time{}
	}
	switch {
	case !batch.isTrickle():
		p.allowance = 0
	case p.measured:
		p.allowance = p.fullAllowance()
	default:
		p.allowance = max(p.allowance-batch.rows, 0)
	}
}
