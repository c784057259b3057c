package broker

import (
	"errors"
	"sync"
)

// Health is the state of one loop's connection to the broker.
type Health struct {
	mu      sync.Mutex
	started bool
	err     error
}

// Set records the latest state. nil means connected.
func (h *Health) Set(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.started, h.err = true, err
}

// Get returns nil while the loop is connected.
func (h *Health) Get() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.started {
		return errors.New("not connected yet")
	}
	return h.err
}
