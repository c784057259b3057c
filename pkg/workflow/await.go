package workflow

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

// awaitEvery is how soon Await notices a step that another replica has taken.
const awaitEvery = 200 * time.Millisecond

// Await returns the workflow once it has been in one of the states, or has finished. With no states it waits for the end.
// Call it after the transaction that started the workflow has committed. If ctx ends first, so does Await, with its error, and
// the workflow goes on. It holds no connection while it waits.
func (w *Workflows[D]) Await(ctx context.Context, id string, states ...State) (s Snapshot[D], err error) {
	if err := checkID(id); err != nil {
		return s, err
	}
	stepped, stop := w.host.watchers.watch(machine.Ref{Kind: w.definition.Kind, ID: id})
	defer stop()
	asked := store.ProgressParams{Kind: w.definition.Kind, ID: id}
	for _, state := range states {
		asked.States = append(asked.States, string(state))
	}
	for {
		switch progress, err := w.host.queries.Progress(ctx, asked); {
		case errors.Is(err, pgx.ErrNoRows):
			return s, notFound(w.definition)
		case err != nil:
			return s, err
		case progress.HasArrived:
			return w.Get(ctx, id)
		}
		select {
		case <-ctx.Done():
			return s, ctx.Err()
		case <-stepped:
		case <-time.After(awaitEvery):
		}
	}
}

// watchers tells each Await of the steps that this process commits.
type watchers struct {
	mu sync.Mutex
	of map[machine.Ref]map[chan struct{}]bool
}

func (ws *watchers) watch(workflow machine.Ref) (stepped chan struct{}, stop func()) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	stepped = make(chan struct{}, 1)
	if ws.of[workflow] == nil {
		ws.of[workflow] = map[chan struct{}]bool{}
	}
	ws.of[workflow][stepped] = true
	return stepped, func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		if delete(ws.of[workflow], stepped); len(ws.of[workflow]) == 0 {
			delete(ws.of, workflow)
		}
	}
}

func (ws *watchers) notify(workflow machine.Ref) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for stepped := range ws.of[workflow] {
		select {
		case stepped <- struct{}{}:
		default:
		}
	}
}
