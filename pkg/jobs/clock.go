package jobs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
)

const (
	// pollEvery leaves time for a timer that another replica added to start within a second.
	pollEvery = 800 * time.Millisecond
	// shortestRest keeps a storm of failures from becoming a storm of polls.
	shortestRest = 20 * time.Millisecond
)

// watchClock wakes workers for the jobs that no commit in this process announces: timers, retries, expired leases and other
// replicas' jobs. It looks once, and then rests until the next job is due or it is time to look again.
func (c *crew) watchClock(ctx context.Context) (more bool, err error) {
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

func (c *crew) look(ctx context.Context) (rest time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	began := time.Now()
	outlook, err := store.New(c.connections.own).Outlook(ctx, slices.Collect(maps.Keys(c.workers))) // any isolation level suits
	if err != nil {
		return 0, fmt.Errorf("look for due jobs: %w", err)
	}

	rest = pollEvery
	found := map[string][]string{}
	for _, row := range outlook {
		if untilDue := time.Duration(min(row.Seconds, pollEvery.Seconds()) * float64(time.Second)); untilDue > 0 {
			rest = min(rest, untilDue)
		} else {
			found[row.What] = append(found[row.What], row.Name)
		}
	}
	for name, w := range c.workers {
		w.hasQueued.Store(slices.Contains(found["queued"], name))
		w.hasFollowers.Store(slices.Contains(found["following"], name))
		if w.hasQueued.Load() || slices.Contains(found["kind"], name) {
			w.wake.Notify()
		}
	}
	if len(found["following"]) > 0 {
		c.mayRelease.Notify()
	}
	c.leases.abort(found["aborted"])
	c.pauses.found(found["paused"], found["holding"], found["refusing"], began)
	return rest, nil
}
