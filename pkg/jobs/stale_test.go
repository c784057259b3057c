package jobs_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/jobs/jobstest"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/messaging/messagingtest"
	"example.com/orderflow/pkg/web"
)

// clocked is a runner whose clock the test moves.
type clocked struct {
	*jobstest.Harness
	*rig
	bus *messaging.Bus
}

func newClocked(t *testing.T) clocked {
	r := newRig(t)
	bus := r.newBus(r.DB(db))
	h, err := jobstest.New(t.Context(), r.DB(db), bus, time.Date(2027, 1, 1, 0, 0, 30, 0, time.UTC))
	require.NoError(t, err)
	return clocked{h, r, bus}
}

func (c clocked) add(job jobs.Job, options ...jobs.Option) error {
	ctx := c.T.Context()
	return cmp.Or(c.bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, job, options...) }), c.RunDue(ctx))
}

func TestReplacedJobNeverComesBack(t *testing.T) {
	c := newClocked(t)
	c.Runner.Handle(jobs.Do(func(ctx context.Context, a attempt) error {
		if a.Job.Name == "old" {
			return messaging.Permanent(errors.New("no"))
		}
		return finish(ctx, a)
	}))
	require.NoError(t, c.add(call{"old"}, jobs.Key("k"), jobs.Replace()))
	require.Equal(t, 1, c.Int(db, inState, "parked"))
	require.NoError(t, c.add(call{"new"}, jobs.Key("k"), jobs.Replace()))
	assert.Zero(t, c.Int(db, inState, "parked"), "so neither an operator nor the end of an outage can bring it back")
	assert.Contains(t, c.Text(db, "SELECT last_error FROM messaging_jobs WHERE state = 'discarded'"), "replaced")
}

func TestFailingScheduleBuildsNoBacklog(t *testing.T) {
	c, failing := newClocked(t), true
	var ran []string
	c.Runner.Handle(jobs.Do(func(_ context.Context, a attempt) error {
		if failing {
			return jobs.NotBefore(9*time.Minute, nil)
		}
		ran = append(ran, a.Job.Name)
		return nil
	}))
	require.NoError(t, c.Runner.Schedule("s", "* * * * *", func(due time.Time) jobs.Job { return call{due.Format("15:04")} }))
	for range 25 * 3 { // in steps short enough not to count as downtime
		require.NoError(t, c.Advance(t.Context(), 20*time.Second))
	}
	assert.Equal(t, 1, c.Int(db, inState, "following"))
	failing = false
	require.NoError(t, c.Advance(t.Context(), 3*time.Minute))
	assert.Len(t, ran, 2)
	assert.Equal(t, "00:01", ran[0])
}

type secretive struct{ amount int }

func (secretive) JobKind() string       { return "secretive" }
func (secretive) EventType() string     { return "test.secretive" }
func (s secretive) AggregateID() string { return fmt.Sprint(s.amount) }

func TestJobOrEventWhoseFieldWouldBeLostIsRefused(t *testing.T) {
	c := newClocked(t)
	assert.ErrorContains(t, c.add(secretive{5}), "the field amount")
	err := c.bus.InTx(t.Context(), func(tx messaging.Tx) error { return messaging.Enqueue(t.Context(), tx, secretive{5}) })
	assert.ErrorContains(t, err, "the field amount")
}

func TestJobsThatAreMadeAgainHaveTheKeysThatTheyHadBefore(t *testing.T) {
	t.Parallel()
	keysOfOneLife := func() (keys []string) {
		pool, ctx := testkit.NewSystemWithoutBroker(t).DB(db), t.Context()
		handlers, err := messagingtest.New(ctx, pool, messaging.On(func(ctx context.Context, tx messaging.Tx, _ messaging.Message[secretive]) error {
			return cmp.Or(jobs.Add(ctx, tx, call{"twice"}), jobs.Add(ctx, tx, call{"twice"}))
		}))
		require.NoError(t, err)
		h, err := jobstest.New(ctx, pool, handlers.Bus, time.Date(2027, 1, 1, 0, 0, 30, 0, time.UTC))
		require.NoError(t, err)
		h.Runner.Handle(jobs.Kind[call]{Options: jobs.Options{Workers: 1}, Do: func(ctx context.Context, a attempt) error {
			keys = append(keys, a.ID)
			if a.Job.Name == "next" {
				return nil
			}
			return a.Finish(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, call{"next"}) })
		}})
		require.NoError(t, h.Runner.Schedule("s", "* * * * *", func(time.Time) jobs.Job { return call{"run"} }))
		require.NoError(t, messagingtest.Deliver(ctx, handlers, messaging.Message[secretive]{ID: "0193a000-0000-7000-8000-000000000001"}))
		require.NoError(t, h.Advance(ctx, time.Minute))
		return slices.Compact(slices.Sorted(slices.Values(keys)))
	}
	keys := keysOfOneLife()
	assert.Len(t, keys, 6)
	assert.Equal(t, keys, keysOfOneLife())
}

func TestRetryAfterIsHonouredWithAnyStatus(t *testing.T) {
	c := newClocked(t)
	c.Runner.Handle(jobs.Do(func(_ context.Context, a attempt) error {
		status, _ := strconv.Atoi(a.Job.Name)
		return jobs.FromHTTP(&web.Problem{Status: status, RetryAfter: time.Hour})
	}))
	for _, status := range []string{"403", "409", "503"} {
		require.NoError(t, c.add(call{status}))
	}
	require.NoError(t, c.Advance(t.Context(), 59*time.Second))
	assert.Equal(t, 3, c.Int(db, "SELECT count(*) FROM messaging_job_attempts"))
}
