package reconcile

import (
	"context"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/services"
)

const (
	// overtakenBy allows for the clocks of different databases.
	overtakenBy = time.Second
	// drainPatience is how long to wait for a moment at which dlq is empty.
	drainPatience = time.Second
	drainPoll     = 20 * time.Millisecond
)

// standing is how far a queue and its consumers have got.
type standing struct {
	work, dead queues.Queue
	said       adminapi.Subscription
}

// measure needs a queue whose consumer has answered.
func (h *Reconciler) measure(ctx context.Context, q *services.Queue) (s standing, err error) {
	if s.work, err = h.directory.Broker.Inspect(ctx, q.Name); err != nil {
		return s, err
	}
	status, err := q.Consumer.Status(ctx)
	if err != nil {
		return s, err
	}
	if i := slices.IndexFunc(status.Subscriptions, func(s adminapi.Subscription) bool { return s.Queue == q.Name }); i >= 0 {
		s.said = status.Subscriptions[i]
	}
	for began := time.Now(); ; {
		s.dead, err = h.directory.Broker.Inspect(ctx, queues.DeadLetterQueue)
		if s.dead.Ready == 0 || time.Since(began) > drainPatience || !loop.Sleep(ctx, drainPoll) {
			return s, err
		}
	}
}

// mayHold says why a message that was sent at that time might still be on its way to the inbox, or "" if it cannot be.
func (s standing) mayHold(sent time.Time) string {
	place, overtaken := s.said.Place, sent.Add(overtakenBy)
	inQueue := s.work.Ready > 0 && (place == nil || place.Received.Before(overtaken))
	inHand := place != nil && place.HoldsFrom != nil && place.HoldsFrom.Before(overtaken)
	switch {
	case s.work.Consumers == 0:
		return "it has no consumer"
	case inQueue:
		return "its consumer has not got that far"
	case inHand:
		return "its consumer is still working on messages as old"
	case s.dead.Ready > 0:
		return "dlq is still being drained"
	}
	return ""
}
