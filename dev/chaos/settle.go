package chaos

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"example.com/orderflow/pkg/loop"
)

// settle waits until nothing is missing and nothing is in flight, since a late copy could still take effect twice.
func (r *run) settle(ctx context.Context) error {
	wait := settling{fewest: math.MaxInt32, lastHeadway: time.Now()}
	for {
		r.agreeToRefills(ctx)
		findings, err := r.check(ctx)
		missing := findings.Lost
		if err != nil { // as while the drill service restarts, which says nothing of what is missing
			missing = max(wait.fewest, 1)
		}
		if r.report.Checkout != nil {
			missing += r.report.Checkout.Wrong()
		}
		r.report.Findings = findings
		if over, busy := wait.isOver(time.Now(), missing, err == nil && r.quiet(ctx, findings.BadMessages)); over {
			return errors.Join(err, busy, r.count(ctx))
		}
		if !loop.Sleep(ctx, checkEvery) {
			return ctx.Err()
		}
	}
}

// settling goes on for as long as missing results keep arriving. The drill's good messages can queue for minutes behind its
// bad ones, since each that hangs or ends the process runs alone.
type settling struct {
	fewest, cleanLooks int
	lastHeadway        time.Time
}

// isOver returns an error if it has given up on a system that is still at work. What is missing is then not known to be lost.
func (s *settling) isOver(now time.Time, missing int, quiet bool) (bool, error) {
	if missing < s.fewest {
		s.fewest, s.lastHeadway = missing, now
	}
	if s.cleanLooks++; missing > 0 || !quiet {
		s.cleanLooks = 0
	}
	switch {
	case s.cleanLooks == 2:
		return true, nil
	case now.Sub(s.lastHeadway) < settleLimit:
		return false, nil
	case !quiet:
		return true, fmt.Errorf("the queues, the outbox or the parking lot never emptied, and %d results may still be on their way", missing)
	}
	return true, nil
}
