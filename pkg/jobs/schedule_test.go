package jobs_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/jobs/jobstest"
	"example.com/orderflow/pkg/messaging"
)

const ran = "SELECT coalesce(string_agg(name, ' ' ORDER BY at, name), '') FROM effects"

// stopped is a rig whose clock moves only when the test moves it.
type stopped struct {
	*rig
	*jobstest.Harness
	bus *messaging.Bus
}

func newStopped(t *testing.T) stopped {
	t.Parallel()
	return startStopped(t)
}

func startStopped(t testing.TB) stopped {
	r := startRig(t)
	r.Exec(db, "ALTER TABLE effects ALTER at SET DEFAULT now()")
	bus := r.newBus(r.DB(db))
	h, err := jobstest.New(t.Context(), r.DB(db), bus, time.Date(2027, time.January, 1, 0, 30, 0, 0, time.UTC))
	require.NoError(t, err)
	return stopped{r, h, bus}
}

// deploy returns a replica whose jobs record their due times.
func (s stopped) deploy(spec string, options ...jobs.ScheduleOption) *jobs.Runner {
	runner := jobs.New(s.DB(db), s.newBus(s.DB(db)), jobs.Config{Logger: quiet()})
	runner.Handle(jobs.Do(finish))
	require.NoError(s.T, runner.Schedule("report", spec, func(due time.Time) jobs.Job { return call{due.Format("15:04")} }, options...))
	require.NoError(s.T, runner.RunDue(s.T.Context()))
	return runner
}

// pass moves the clock in half-minutes, with these replicas running.
func (s stopped) pass(d time.Duration, replicas ...*jobs.Runner) {
	step := 30 * time.Second
	if replicas == nil {
		step = d
	}
	for range d / step {
		require.NoError(s.T, s.Advance(s.T.Context(), step))
		for _, replica := range replicas {
			require.NoError(s.T, replica.RunDue(s.T.Context()))
		}
	}
}

func (s stopped) add(name string, options ...jobs.Option) (result jobs.Addition) {
	ctx := s.T.Context()
	require.NoError(s.T, s.bus.InTx(ctx, func(tx messaging.Tx) error {
		return jobs.Add(ctx, tx, call{name}, append(options, jobs.Report(&result))...)
	}))
	return result
}

func TestAfterDowntimeAScheduleRunsTheLatestOrEachThatItMissed(t *testing.T) {
	for want, options := range map[string][]jobs.ScheduleOption{"03:00": nil, "01:00 02:00 03:00": {jobs.EachMissed()}} {
		t.Run(want, func(t *testing.T) {
			s := newStopped(t)
			s.deploy("@hourly", options...)
			s.pass(3 * time.Hour)
			s.deploy("@hourly", options...)
			s.deploy("@hourly", options...)
			assert.Equal(t, want, s.Text(db, ran))
		})
	}
}

func TestInARollingDeployTheNewerSpecRules(t *testing.T) {
	s := newStopped(t)
	old := s.deploy("* * * * *")
	s.pass(time.Minute, old)
	current := s.deploy("*/2 * * * *")
	s.pass(3*time.Minute, current, old)
	assert.Equal(t, "00:31 00:32 00:34", s.Text(db, ran))

	s.pass(3*time.Minute, old) // the deploy is rolled back
	assert.Equal(t, "00:31 00:32 00:34 00:36 00:37", s.Text(db, ran))
}

func TestRemovedScheduleAddsNothingAndIsShownAsRemoved(t *testing.T) {
	s := newStopped(t)
	s.pass(time.Minute, s.deploy("* * * * *"))
	s.pass(10 * time.Minute)
	assert.Equal(t, "00:31", s.Text(db, ran))
	schedules := operate(t, s.Runner).status().Schedules
	require.Len(t, schedules, 1)
	assert.True(t, schedules[0].Removed)
	assert.Zero(t, schedules[0].LateSeconds)
}

func TestRunsOfAScheduleDoNotOverlap(t *testing.T) {
	s := newStopped(t)
	s.Runner.Handle(jobs.Kind[call]{Options: jobs.Options{FirstWait: 150 * time.Minute, LongestWait: 150 * time.Minute}, Do: func(ctx context.Context, a attempt) error {
		if a.Job.Name == "01:00" && a.Number == 1 {
			return errors.New("not now")
		}
		return finish(ctx, a)
	}})
	require.NoError(t, s.Runner.Schedule("report", "@hourly", func(due time.Time) jobs.Job { return call{due.Format("15:04")} }, jobs.EachMissed()))
	s.pass(100 * time.Minute)
	assert.Empty(t, s.Text(db, ran))
	assert.Equal(t, 600.0, operate(t, s.Runner).status().Schedules[0].LateSeconds)
	s.pass(3 * time.Hour)
	assert.Equal(t, "01:00 02:00 03:00 04:00 05:00", s.Text(db, ran))
}

func TestBadScheduleIsRefusedByName(t *testing.T) {
	s := newStopped(t)
	job := func(time.Time) jobs.Job { return call{} }
	assert.ErrorContains(t, s.Runner.Schedule("nightly", "0 25 * * *", job), `schedule "nightly": its spec "0 25 * * *"`)
	require.NoError(t, s.Runner.Schedule("nightly", "@daily", job))
	assert.ErrorContains(t, s.Runner.Schedule("nightly", "@daily", job), "declared twice")

	require.NoError(t, s.Runner.Schedule("broken", "@hourly", func(time.Time) jobs.Job { panic("oops") }))
	assert.ErrorContains(t, s.Advance(t.Context(), time.Hour), "schedule broken")
}

func TestReplaceChangesAJobThatHasNotStartedAndFollowsOneThatHas(t *testing.T) {
	s := newStopped(t)
	s.Runner.Handle(jobs.Do(func(ctx context.Context, a attempt) error {
		if a.Job.Name == "b" && a.Number == 1 {
			assert.Equal(t, jobs.Added, s.add("c", jobs.Key("k"), jobs.Replace()))
			assert.Equal(t, jobs.Replaced, s.add("d", jobs.Key("k"), jobs.Replace()))
			return errors.New("not now")
		}
		return finish(ctx, a)
	}))
	assert.Equal(t, jobs.Added, s.add("a", jobs.Key("k"), jobs.Replace(), jobs.After(time.Minute)))
	assert.Equal(t, jobs.Duplicate, s.add("never", jobs.Key("k")))
	assert.Equal(t, jobs.Replaced, s.add("b", jobs.Key("k"), jobs.Replace(), jobs.After(time.Hour)))
	s.pass(time.Hour)
	assert.Empty(t, s.Text(db, ran), "d waits for the retry of b")
	s.pass(time.Minute)
	assert.Equal(t, jobs.Added, s.add("e", jobs.Key("k"), jobs.Replace()))
	s.pass(time.Minute)
	assert.Equal(t, "b d e", s.Text(db, ran))
}

// BenchmarkMonthOfSchedulesAndRetries runs a daily schedule, each of whose jobs fails twice.
func BenchmarkMonthOfSchedulesAndRetries(b *testing.B) {
	s := startStopped(b)
	s.Runner.Handle(jobs.Do(func(ctx context.Context, a attempt) error {
		if a.Number < 3 {
			return errors.New("not now")
		}
		return finish(ctx, a)
	}))
	require.NoError(b, s.Runner.Schedule("report", "@daily", func(time.Time) jobs.Job { return call{} }))
	for b.Loop() {
		s.pass(30 * 24 * time.Hour)
	}
	assert.Equal(b, 30*b.N, s.Int(db, effects))
}
