package jobs

import (
	"context"
	"math/rand/v2"
	"time"

	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
)

// shuffleTime is the longest of the waits that put suspects in a random order.
const shuffleTime = 500 * time.Millisecond

// suspects keeps a job that ends the process from taking the same neighbours with it until all are parked.
// Jobs that come back from a death, and not from their first spent attempt, run one at a time in a random order.
// Those that come before the culprit get out, so each round halves the rest.
type suspects chan struct{}

func newSuspects() suspects { return make(suspects, 1) }

// takeTurn returns at once for any other job. Unless it fails, leave must follow.
func (s suspects) takeTurn(ctx context.Context, job store.ClaimRow) (leave func(), err error) {
	if suspect := State(job.Was) == Running && job.Spent > 1; !suspect {
		return func() {}, nil
	}
	loop.Sleep(ctx, rand.N(shuffleTime))
	select {
	case s <- struct{}{}:
		return func() { <-s }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
