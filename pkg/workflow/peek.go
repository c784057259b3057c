package workflow

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"example.com/orderflow/pkg/workflow/internal/store"
)

// peekTime keeps a step from waiting for a pool that is exhausted. Its job has a connection of its own.
const peekTime = time.Second

// peeker reads workflows with no lock. All that are asked for during one read go into the next.
type peeker struct {
	queries *store.Queries
	// turn is held by the read that is under way.
	turn sync.Mutex

	mu   sync.Mutex
	next *reading
}

type reading struct {
	store.PeekParams
	done chan struct{}
	rows []store.PeekRow
}

// peek reports false if the workflow could not be read, for whatever reason.
func (p *peeker) peek(kind, id string) (row store.PeekRow, found bool) {
	r := p.join(kind, id)
	<-r.done
	at := slices.IndexFunc(r.rows, func(row store.PeekRow) bool {
		return row.MessagingWorkflow.ID == id && row.MessagingWorkflow.Kind == kind
	})
	if at < 0 {
		return row, false
	}
	return r.rows[at], true
}

func (p *peeker) join(kind, id string) *reading {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next == nil {
		p.next = &reading{done: make(chan struct{})}
		go p.readNext()
	}
	p.next.Kinds, p.next.Ids = append(p.next.Kinds, kind), append(p.next.Ids, id)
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

	r.rows, _ = p.queries.Peek(ctx, r.PeekParams) // a step that finds nothing reads again, under a lock
	close(r.done)
}
