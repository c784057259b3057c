package jobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
)

const (
	// pollEvery leaves time for a timer that another replica added to start within a second.
	pollEvery = 800 * time.Millisecond
	// shortestRest keeps a storm of failures from becoming a storm of polls.
	shortestRest = 20 * time.Millisecond
	shelveBatch  = 2000
)

// clock wakes workers for the jobs that no commit in this process announces: timers, retries, expired leases
// and other replicas' jobs. It also tends the destinations that are paused.
type clock struct {
	bus     *messaging.Bus
	queries *store.Queries
	// reads is for the poll, which any isolation level suits.
	reads   *store.Queries
	workers map[string]*worker
	// rescheduled ends a rest early.
	rescheduled loop.Signal
	paused      atomic.Pointer[[]string]
}

// step looks once, and then rests until the next job is due or it is time to look again.
func (c *clock) step(ctx context.Context) (more bool, err error) {
	rest, err := c.look(ctx)
	if err != nil {
		return false, err
	}
	loop.Sleep(ctx, min(rest, shortestRest))
	select {
	case <-ctx.Done():
	case <-c.rescheduled:
	case <-time.After(rest - shortestRest):
	}
	return true, nil
}

func (c *clock) look(ctx context.Context) (rest time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	outlook, err := c.reads.Outlook(ctx, slices.Collect(maps.Keys(c.workers)))
	if err != nil {
		return 0, fmt.Errorf("look for due jobs: %w", err)
	}

	rest = pollEvery
	var paused []string
	for _, row := range outlook {
		untilDue := time.Duration(min(row.Seconds, pollEvery.Seconds()) * float64(time.Second))
		switch {
		case row.Paused:
			paused = append(paused, row.Name)
		case untilDue <= 0:
			c.workers[row.Name].wake.Notify()
		default:
			rest = min(rest, untilDue)
		}
	}
	c.paused.Store(&paused)

	for _, destination := range paused {
		soon, err := c.tend(ctx, destination)
		if err != nil {
			return 0, fmt.Errorf("tend a paused destination: %w", err)
		}
		if soon {
			rest = shortestRest
		}
	}
	return rest, nil
}

func (c *clock) isPaused(destination string) bool {
	paused := c.paused.Load()
	return paused != nil && slices.Contains(*paused, destination)
}

// tend moves a paused destination on by one step, and reports whether to look again soon.
func (c *clock) tend(ctx context.Context, destination string) (soon bool, err error) {
	err = c.bus.InTx(ctx, func(tx messaging.Tx) error {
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
