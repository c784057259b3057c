package jobs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/orderflow/pkg/jobs/internal/lanes"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
)

const (
	// pollEvery leaves time for a timer that another replica added to start within a second.
	pollEvery = 800 * time.Millisecond
	// shortestRest keeps a storm of failures from becoming a storm of polls.
	shortestRest = 20 * time.Millisecond
	// recently is how far back a look goes between sweeps.
	recently = 2 * time.Second
)

// watchClock wakes workers for the jobs that no commit in this process announces: timers, retries, expired leases and other
// replicas' jobs. It looks once, and then rests until the next job is due or it is time to look again.
func (c *workerSet) watchClock(ctx context.Context) (more bool, err error) {
	lookBack := recently
	if time.Since(c.swept) >= pollEvery/2 && c.sweeps.IsDue() {
		lookBack, c.swept = lanes.Forever, time.Now()
	}
	rest, err := c.look(ctx, lookBack)
	if err != nil {
		return false, err
	}
	if lookBack == lanes.Forever {
		c.sweeps.Took(time.Since(c.swept))
	}
	loop.Sleep(ctx, min(rest, shortestRest))
	select {
	case <-ctx.Done():
	case <-c.rescheduled:
	case <-time.After(rest - shortestRest):
	}
	return true, nil
}

func (c *workerSet) look(ctx context.Context, lookBack time.Duration) (rest time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	began := time.Now()
	outlook, err := c.connections.queries.Outlook(ctx, store.OutlookParams{Kinds: slices.Collect(maps.Keys(c.workers)), LookBack: lookBack})
	if err != nil {
		return 0, fmt.Errorf("look for due jobs: %w", err)
	}

	rest = pollEvery
	for _, row := range outlook {
		switch w := c.workers[row.Name]; {
		case row.DueIn > 0:
			rest = min(rest, row.DueIn)
		case row.What == "job":
			w.lanes.JobDueAt(began.Add(row.DueIn))
			w.wake.Notify()
		case row.What == "lane":
			w.lanes.LaneDueAt(began.Add(row.DueIn))
			w.wake.Notify()
		case row.What == "expired":
			err = cmp.Or(err, c.connections.queries.EndExpiredLeases(ctx, store.EndExpiredLeasesParams{Kind: w.name, RunningHere: w.slots.Running()}))
			w.lanes.JobDueAt(began)
			w.wake.Notify()
		case row.What == "following":
			c.mayRelease.Notify()
		case row.What == "aborted":
			c.leases.abort(row.Name)
		}
	}
	for name, w := range c.workers {
		w.hasFollowers.Store(slices.Contains(outlook, store.OutlookRow{What: "following", Name: name}))
	}
	return rest, err
}
