package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
)

const shelveBatch = 2000

// pauses tends the destinations that are paused. It has a loop of its own, so that no timer waits for it.
type pauses struct {
	bus *messaging.Bus
	// wake starts a step, and rescheduled tells the clock that a job has a new due time.
	wake, rescheduled loop.Signal
	paused            atomic.Pointer[[]string]
}

// found is told of each look that the clock takes.
func (p *pauses) found(paused []string) {
	p.paused.Store(&paused)
	if len(paused) > 0 {
		p.wake.Notify()
	}
}

func (p *pauses) destinations() []string {
	if paused := p.paused.Load(); paused != nil {
		return *paused
	}
	return nil
}

func (p *pauses) has(destination string) bool { return slices.Contains(p.destinations(), destination) }

func (p *pauses) step(ctx context.Context) (more bool, err error) {
	for _, destination := range p.destinations() {
		soon, err := p.tend(ctx, destination)
		if err != nil {
			return false, fmt.Errorf("tend a paused destination: %w", err)
		}
		if soon {
			p.rescheduled.Notify()
		}
	}
	return false, nil
}

// tend moves a paused destination on by one step, and reports whether to look again soon.
func (p *pauses) tend(ctx context.Context, destination string) (soon bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err = p.bus.InTx(ctx, func(tx messaging.Tx) error {
		queries := store.New(tx)
		pause, err := queries.LockPause(ctx, destination)
		if errors.Is(err, pgx.ErrNoRows) { // another replica has it
			return nil
		} else if err != nil {
			return err
		}
		if pause.Resumed {
			soon = true
			_, err = queries.Unshelve(ctx, store.UnshelveParams{Destination: destination, MaxRows: shelveBatch})
		} else {
			soon, err = shelveAndProbe(ctx, queries, destination, pause.ProbeDue)
		}
		if err != nil {
			return err
		}
		return store.New(tx.Deferred()).EndPause(ctx, destination)
	})
	return soon, err
}

func shelveAndProbe(ctx context.Context, queries *store.Queries, destination string, probeDue bool) (soon bool, err error) {
	shelved, err := queries.Shelve(ctx, store.ShelveParams{Destination: destination, MaxRows: shelveBatch})
	if err != nil || !probeDue {
		return shelved >= shelveBatch, err
	}
	probes, err := queries.ChooseProbe(ctx, destination)
	return shelved >= shelveBatch || probes > 0, err
}
