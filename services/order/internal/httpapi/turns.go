package httpapi

import (
	"context"
	"sync"

	"github.com/google/uuid"
)

// turns has changes to one order queue in this process. Queueing for its row would have each of them hold a
// connection, and leave none for other orders.
type turns struct {
	mu    sync.Mutex
	lines map[uuid.UUID]*line
}

type line struct {
	turn   chan struct{}
	length int
}

// take waits for the order's turn. If it returns nil, call leave.
func (t *turns) take(ctx context.Context, id uuid.UUID) (leave func(), err error) {
	l := t.join(id, +1)
	select {
	case l.turn <- struct{}{}:
		return func() { <-l.turn; t.join(id, -1) }, nil
	case <-ctx.Done():
		t.join(id, -1)
		return nil, ctx.Err()
	}
}

func (t *turns) join(id uuid.UUID, by int) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lines[id]
	if l == nil {
		l = &line{turn: make(chan struct{}, 1)}
		t.lines[id] = l
	}
	if l.length += by; l.length == 0 {
		delete(t.lines, id)
	}
	return l
}
