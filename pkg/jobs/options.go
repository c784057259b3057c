package jobs

import (
	"cmp"
	"errors"
	"time"

	"example.com/orderflow/internal/retry"
	"example.com/orderflow/pkg/jobs/internal/lanes"
)

// Options are one kind's limits. A field left at zero takes its default.
type Options struct {
	// Workers is how many jobs of the kind a replica runs at once. The default is 64, or twice AtOnce if that is more.
	Workers int
	// PerDestination is how many of those may be for one named destination. The default is half. Unless it is all of
	// them, the last quarter of the workers is kept for destinations that have no job running.
	PerDestination int
	// AtOnce is how many jobs of the kind may run at once for each destination, across all replicas. The default is no limit.
	AtOnce int
	// Rate limits how often attempts start for each destination, across all replicas. The default is no limit.
	Rate Rate
	// LimitGroup has the kinds that name it share each destination's AtOnce and Rate, as calls under one account do. They must
	// all give the same two. By default a kind shares with none.
	LimitGroup string
	// Timeout ends an attempt's context. The default is 30 seconds. Its lease is renewed for as long as it runs.
	Timeout time.Duration
	// MaxAttempts is how many may fail before the job is parked. The default is 20.
	MaxAttempts int
	// TimeLimit is how long a job may keep failing before it is parked, counted from when it was first due. It includes
	// waits and pauses. The default is 24 hours.
	TimeLimit time.Duration
	// FirstWait follows the first failure, and doubles up to LongestWait. The defaults are 1 second and 10 minutes.
	FirstWait, LongestWait time.Duration
	// SharedTx lets jobs that end together share a commit if their Finish only defers its statements, as in
	// [messaging.Bus.InSharedTx]. Each then sees the role, settings, locks and now() of those before it.
	SharedTx bool
	// Done says what a job of the kind has achieved, such as "the email was sent". A trace then says so in its verdict, with the time.
	Done string
}

// Rate allows at most Count starts in any period of length Per.
type Rate struct {
	Count int
	Per   time.Duration
}

func (o Options) withDefaults() (Options, error) {
	negativeNumber := min(o.Workers, o.PerDestination, o.MaxAttempts, o.AtOnce, o.Rate.Count) < 0
	negativeDuration := min(o.Timeout, o.TimeLimit, o.FirstWait, o.LongestWait, o.Rate.Per) < 0
	if negativeNumber || negativeDuration {
		return o, errors.New("the options hold a negative number or duration")
	}
	if (o.Rate.Count == 0) != (o.Rate.Per == 0) {
		return o, errors.New("its Rate needs both Count and Per")
	}
	if o.LimitGroup != "" && o.AtOnce+o.Rate.Count == 0 {
		return o, errors.New("its LimitGroup needs AtOnce or Rate")
	}
	o.Workers = cmp.Or(o.Workers, max(64, 2*o.AtOnce))
	o.PerDestination = cmp.Or(o.PerDestination, max(o.Workers/2, 1))
	o.Timeout = cmp.Or(o.Timeout, 30*time.Second)
	o.MaxAttempts = cmp.Or(o.MaxAttempts, 20)
	o.TimeLimit = cmp.Or(o.TimeLimit, 24*time.Hour)
	o.FirstWait = cmp.Or(o.FirstWait, time.Second)
	o.LongestWait = cmp.Or(o.LongestWait, 10*time.Minute)
	return o, nil
}

func (o Options) limits(kind string) lanes.Limits {
	limits := lanes.Limits{Group: kind, AtOnce: o.AtOnce, Starts: o.Rate.Count, Period: o.Rate.Per, TimeLimit: o.TimeLimit}
	if o.LimitGroup != "" {
		limits.Group = "the group " + o.LimitGroup // which is unlike any kind
	}
	return limits
}

func (o Options) policy() retry.Policy {
	return retry.Doubling(o.MaxAttempts, o.FirstWait, o.LongestWait)
}
