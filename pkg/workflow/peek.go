package workflow

import (
	"context"
	"runtime"
	"sync"
	"time"

	"example.com/orderflow/pkg/workflow/internal/store"
)

// peekTime keeps a step from waiting for a pool that is exhausted. Its job has a connection of its own.
const peekTime = time.Second

// peekBytes is the size of a large workflow, of which largeAtOnce take a step at a time.
const peekBytes, largeAtOnce = 64 << 10, 2

// peeker reads workflows with no lock. All that are asked for during one read go into the next.
type peeker struct {
	queries *store.Queries
	// turn is held by the read that is under way.
	turn sync.Mutex

	mu   sync.Mutex
	next *reading
}

type reading struct {
	ids  []string
	done chan struct{}
	rows []store.PeekRow
	err  error
}

// sighting is a workflow as it was at some time.
type sighting struct {
	store.PeekRow
	at time.Time
}

// peek returns the workflows of every kind that have the id.
func (p *peeker) peek(id string) (seen []sighting, err error) {
	r := p.join(id)
	<-r.done
	for _, row := range r.rows {
		if row.ID == id {
			seen = append(seen, sighting{row, time.Now()})
		}
	}
	return seen, r.err
}

func (p *peeker) join(id string) *reading {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next == nil {
		p.next = &reading{done: make(chan struct{})}
		go p.readNext()
	}
	p.next.ids = append(p.next.ids, id)
	return p.next
}

func (p *peeker) readNext() {
	ctx, cancel := context.WithTimeout(context.Background(), peekTime)
	defer cancel()
	runtime.Gosched() // so that jobs which were claimed together are read together
	p.turn.Lock()
	defer p.turn.Unlock()

	p.mu.Lock()
	r := p.next
	p.next = nil
	p.mu.Unlock()

	r.rows, r.err = p.queries.Peek(ctx, store.PeekParams{Ids: r.ids, MaxBytes: peekBytes})
	close(r.done)
}
