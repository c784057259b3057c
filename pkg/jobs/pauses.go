package jobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
)

const shelveBatch = 2000

// pauses tends the destinations that are paused. It has a loop of its own, so that no timer waits for it.
type pauses struct {
	db *transaction.DB
	// wake starts a step, and rescheduled tells the clock that a job has a new due time.
	wake, rescheduled loop.Signal

	mu     sync.Mutex
	paused []string
	// holding has those of them that let no job start but their probe.
	holding []string
	// troubled has the destinations that are paused or have refused jobs, with when that was last known.
	troubled map[string]time.Time
}

// found is told of each look that the clock takes.
func (p *pauses) found(paused, holding, refusing []string, lookBegan time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.paused, p.holding = paused, holding
	maps.DeleteFunc(p.troubled, func(_ string, known time.Time) bool { return known.Before(lookBegan) })
	for _, destination := range slices.Concat(paused, refusing) {
		p.troubled[destination] = lookBegan
	}
	if len(paused) > 0 {
		p.wake.Notify()
	}
}

func (p *pauses) noteTroubled(destination string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.troubled[destination] = time.Now()
}

func (p *pauses) isTroubled(destination string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.troubled[destination].IsZero()
}

func (p *pauses) holdsAll(destination string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Contains(p.holding, destination)
}

func (p *pauses) destinations() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.paused
}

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
	err = p.db.Run(ctx, transaction.Options{}, func(tx *transaction.Loan) error {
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
			soon, err = shelveAndProbe(ctx, queries, destination, pause)
		}
		if err != nil {
			return err
		}
		return store.New(transaction.Eager{Loan: tx}).EndPause(ctx, destination)
	})
	return soon, err
}

func shelveAndProbe(ctx context.Context, queries *store.Queries, destination string, pause store.LockPauseRow) (soon bool, err error) {
	shelved, err := queries.Shelve(ctx, store.ShelveParams{Destination: destination, MaxRows: shelveBatch})
	if err != nil || !pause.MayProbe {
		return shelved >= shelveBatch, err
	}
	probes, err := queries.ChooseProbe(ctx, store.ChooseProbeParams{Destination: destination, ProbeDue: pause.ProbeDue})
	return shelved >= shelveBatch || probes > 0, err
}
