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

// clock wakes workers for the jobs that no commit in this process announces: timers, retries, expired leases
// and other replicas' jobs. It also finds the destinations that are paused.
type clock struct {
	// reads is for the poll, which any isolation level suits.
	reads  *store.Queries
	kinds  map[string]registration
	pauses *pauses
	// rescheduled ends a rest early.
	rescheduled loop.Signal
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
	began := time.Now()
	outlook, err := c.reads.Outlook(ctx, slices.Collect(maps.Keys(c.kinds)))
	if err != nil {
		return 0, fmt.Errorf("look for due jobs: %w", err)
	}

	rest = pollEvery
	var paused, refusing []string
	for _, row := range outlook {
		untilDue := time.Duration(min(row.Seconds, pollEvery.Seconds()) * float64(time.Second))
		switch {
		case row.What == "paused":
			paused = append(paused, row.Name)
		case row.What == "refusing":
			refusing = append(refusing, row.Name)
		case untilDue <= 0:
			c.kinds[row.Name].wake.Notify()
		default:
			rest = min(rest, untilDue)
		}
	}
	c.pauses.found(paused, refusing, began)
	return rest, nil
}
