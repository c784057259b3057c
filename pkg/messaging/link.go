package messaging

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"example.com/orderflow/pkg/messaging/internal/broker"
)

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

// health is the last word from a loop on its link to the broker.
type health struct {
	mu      sync.Mutex
	started bool
	err     error
}

func (h *health) set(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.started, h.err = true, err
}

func (h *health) get() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.started {
		return errors.New("not connected yet")
	}
	return h.err
}
