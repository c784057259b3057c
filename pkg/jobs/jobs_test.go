package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

func TestJobRunsOnceIfItsTransactionCommits(t *testing.T) {
	r := newRig(t)
	replicas := []*replica{r.replica(jobs.Do(finish)), r.replica(jobs.Do(finish)), r.replica(jobs.Do(finish))}
	require.Error(t, replicas[0].bus.InTx(t.Context(), func(tx messaging.Tx) error {
		return errors.Join(jobs.Add(t.Context(), tx, call{"rolled back"}), errors.New("no"))
	}))
	for i := range 300 {
		name := fmt.Sprint(i / 2) // so each key is added twice
		replicas[i%3].add(name, jobs.Key(name))
	}
	r.AwaitInt(150, db, inState, "done")
	assert.Equal(t, []int{150, 150}, []int{r.Int(db, effects), r.Int(db, "SELECT count(*) FROM messaging_job_attempts")})
	assert.Zero(t, r.Int(db, "SELECT count(args) FROM messaging_jobs"), "arguments are erased")
}

func TestWhatTheFunctionDoesPicksTheOutcome(t *testing.T) {
	r := newRig(t)
	no := errors.New("no")
	cases := map[string]struct {
		first         func(context.Context) error
		ledger        string
		toldItUnknown bool
	}{
		"nil":        {func(context.Context) error { return nil }, "done", false},
		"error":      {func(context.Context) error { return no }, "failed done", false},
		"permanent":  {func(context.Context) error { return messaging.Permanent(no) }, "failed", false},
		"not before": {func(context.Context) error { return jobs.NotBefore(300*time.Millisecond, no) }, "deferred done", false},
		"panic":      {func(context.Context) error { panic("boom") }, "unknown done", true},
		"goexit":     {func(context.Context) error { runtime.Goexit(); return nil }, "unknown done", true},
		"timeout":    {func(ctx context.Context) error { <-ctx.Done(); return no }, "unknown done", true},
		"hang":       {func(context.Context) error { <-t.Context().Done(); return nil }, "unknown done", true},
		"cut":        {func(context.Context) error { return fmt.Errorf("post: %w", io.EOF) }, "unknown done", true},
		"says so":    {func(context.Context) error { return jobs.Unknown(no) }, "unknown done", true},
	}
	kind := quickly(func(ctx context.Context, a attempt) error {
		assert.Equal(t, a.Job.Name, a.Key)
		if a.Number == 1 {
			return cases[a.Key].first(ctx)
		}
		assert.Equal(t, cases[a.Key].toldItUnknown, a.Unknown, a.Key)
		return nil
	})
	kind.Timeout = 300 * time.Millisecond
	p := r.replica(kind)
	for name := range cases {
		p.add(name, jobs.Key(name))
	}
	r.AwaitInt(len(cases)-1, db, inState, "done")
	r.AwaitInt(1, db, inState+" AND key = 'permanent'", "parked")
	for name, c := range cases {
		assert.Equal(t, c.ledger, r.ledger(name), name)
	}
	assert.Equal(t, 1, r.Int(db, "SELECT count(*) FROM messaging_jobs WHERE key = 'not before' AND spent = 0 AND ended_at > created_at + '0.3 s'"))
}

func TestJobIsParkedWithItsFunctionWhenAttemptsOrTimeRunOut(t *testing.T) {
	r := newRig(t)
	kind := quickly(func(_ context.Context, a attempt) error {
		if a.Job.Name == "paused" {
			return jobs.Down(errors.New("closed"))
		}
		return errors.New("no")
	})
	kind.MaxAttempts, kind.TimeLimit = 3, 4*time.Second
	kind.Parked = func(ctx context.Context, tx messaging.Tx, a attempt, cause error) error {
		if _, err := tx.Exec(ctx, "INSERT INTO effects (name) VALUES ($1)", cause.Error()); err != nil || a.Key != "broken" {
			return err
		}
		panic("boom")
	}
	p := r.replica(kind)
	p.add("failing", jobs.Key("failing"))
	p.add("broken", jobs.Key("broken"))
	for range 5 {
		p.add("paused", jobs.Destination("shop"))
	}
	r.AwaitInt(7, db, inState, "parked")
	assert.Equal(t, "failed failed failed", r.ledger("failing"))
	assert.Equal(t, []int{1, 5}, []int{r.Int(db, effects+" WHERE name = 'no'"), r.Int(db, effects+" WHERE name LIKE '%closed'")})
	assert.Contains(t, r.Text(db, "SELECT last_error FROM messaging_jobs WHERE key = 'broken'"), "no; then its Parked function failed: panic: boom")
}

func TestAttemptThatLostItsLeaseFinishesNothing(t *testing.T) {
	r := newRig(t)
	taken, lateFinish := make(chan struct{}), make(chan error)
	kind := jobs.Do(func(ctx context.Context, a attempt) error {
		if a.Number == 1 {
			assert.NoError(t, a.SaveProgress(ctx, "page 7"))
			<-taken
			err := finish(ctx, a)
			lateFinish <- err
			return err
		}
		assert.Equal(t, []any{true, "page 7"}, []any{a.Unknown, a.Progress})
		close(taken)
		assert.ErrorIs(t, <-lateFinish, jobs.ErrLeaseLost)
		return finish(ctx, a)
	})
	r.replica(kind).add("a", jobs.Key("a"))
	r.AwaitInt(1, db, inState+" AND progress <> ''", "running")
	r.replica(kind)
	assert.Equal(t, "running", r.ledger("a"), "the attempt is in the ledger during its call")
	testkit.Await(t, "a second attempt", true, func() bool {
		r.Exec(db, "UPDATE messaging_jobs SET due_at = now() WHERE attempts = 1") // as if its process had frozen
		return r.Int(db, "SELECT attempts FROM messaging_jobs") == 2
	})
	r.AwaitInt(1, db, inState, "done")
	assert.Equal(t, []any{1, "unknown done"}, []any{r.Int(db, effects), r.ledger("a")})
}

func TestLongJobRenewsItsLeaseAndAShutdownSpendsNoAttempt(t *testing.T) {
	r := newRig(t)
	p := r.replica(jobs.Do(func(ctx context.Context, _ attempt) error { <-ctx.Done(); return ctx.Err() }))
	p.add("a", jobs.Key("a"))
	r.AwaitInt(1, db, "SELECT count(*) FROM messaging_jobs, messaging_job_attempts WHERE due_at > started_at + '24 s'")
	p.stop()
	assert.Equal(t, 1, r.Int(db, inState+" AND spent = 0 AND unknown AND due_at <= now()", "waiting"))
}

func TestOutcomeWaitsForADatabaseThatIsAway(t *testing.T) {
	r := newRig(t)
	link := testkit.Proxy(t, r.databaseURL)
	r.databaseURL = link.URL
	p := r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		if a.Number == 1 {
			link.Down()
			time.AfterFunc(500*time.Millisecond, func() { assert.NoError(t, link.Cut()) })
		}
		return finish(ctx, a)
	}))
	p.add("a", jobs.Key("a"), jobs.After(time.Second))
	r.AwaitInt(1, db, effects)
	assert.Equal(t, "done", r.ledger("a"))
}

func TestDownDestinationPausesAloneIsProbedAndSpendsNothing(t *testing.T) {
	r := newRig(t)
	var down atomic.Bool
	var refused atomic.Int32
	down.Store(true)
	kind := jobs.Do(func(ctx context.Context, a attempt) error {
		if a.Job.Name == "dead" && down.Load() {
			refused.Add(1)
			return jobs.Down(errors.New("401"))
		}
		return finish(ctx, a)
	})
	kind.MaxAttempts = 1
	p := r.replica(kind)
	r.replica(kind)
	for range 100 {
		p.add("dead", jobs.Destination("dead.example"))
	}
	p.add("alive", jobs.Destination("alive.example"))
	r.AwaitInt(1, db, effects)
	// Any number of jobs may have been claimed before the pause was written, so calls are counted only after it.
	r.AwaitInt(100, db, "SELECT count(*) FROM messaging_job_standings WHERE standing = 'paused'")
	began, before := time.Now(), refused.Load()
	testkit.Await(t, "two probes", true, func() bool { return refused.Load() >= before+2 })
	assert.LessOrEqual(t, float64(refused.Load()-before), 2+time.Since(began).Seconds(), "one in flight, and then one a second")

	down.Store(false)
	r.AwaitInt(101, db, effects)
	r.AwaitInt(0, db, "SELECT count(*) FROM messaging_job_pauses")
}

func TestSlowDestinationLeavesWorkersForOthers(t *testing.T) {
	r := newRig(t)
	release := make(chan struct{})
	p := r.replica(holding("slow", release))
	for range 70 {
		p.add("slow", jobs.Destination("slow.example"))
	}
	for range 20 {
		p.add("other")
	}
	r.AwaitInt(20, db, effects)
	assert.Equal(t, 32, r.Int(db, inState, "running"))
	close(release)
	r.AwaitInt(90, db, effects)
}

func TestTimerNeverRunsEarlyAndCanBeMovedUntilItHasBegun(t *testing.T) {
	r := newRig(t)
	release := make(chan struct{})
	p := r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		switch a.Job.Name {
		case "failing":
			return errors.New("no")
		case "put off":
			return jobs.NotBefore(time.Hour, nil)
		}
		<-release
		return finish(ctx, a)
	}))
	assert.Equal(t, jobs.NotFound, p.cancel("t"))
	p.add("first", jobs.Key("t"), jobs.After(time.Hour))
	assert.Equal(t, jobs.Cancelled, p.cancel("t"))
	p.add("moved", jobs.Key("t"), jobs.After(700*time.Millisecond))
	r.AwaitInt(1, db, inState, "running")
	assert.Equal(t, jobs.TooLate, p.cancel("t"))
	close(release)
	r.AwaitInt(1, db, effects+" WHERE name = 'moved'")
	assert.Equal(t, jobs.TooLate, p.cancel("t"))
	assert.Equal(t, 1, r.Int(db, "SELECT count(*) FROM messaging_jobs JOIN messaging_job_attempts ON job_id = id WHERE started_at >= created_at + '0.7 s'"))

	p.add("failing", jobs.Key("failing"))
	p.add("put off", jobs.Key("put off"))
	r.AwaitInt(2, db, inState+" AND attempts > 0", "waiting")
	assert.Equal(t, []jobs.Cancellation{jobs.TooLate, jobs.Cancelled}, []jobs.Cancellation{p.cancel("failing"), p.cancel("put off")})
}

type called struct{ Name string }

func (called) EventType() string     { return "test.called" }
func (c called) AggregateID() string { return c.Name }

func TestJobAndItsEventsCarryTheLineageOfItsTransaction(t *testing.T) {
	r := newRig(t)
	p := r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		return a.Finish(ctx, func(tx messaging.Tx) error { return messaging.Enqueue(ctx, tx, called(a.Job)) })
	}))
	ctx := messaging.WithHeader(messaging.WithCorrelationID(t.Context(), "request-1"), "tenant", "acme")
	require.NoError(t, p.bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, call{"a"}) }))
	r.AwaitInt(1, db, `SELECT count(*) FROM messaging_outbox o, messaging_jobs j WHERE o.correlation_id = 'request-1'
		AND o.causation_id = j.causation_id AND left(o.traceparent, 35) = left(j.traceparent, 35) AND o.headers = '{"tenant":"acme"}'`)
}

type newKind struct{}

func (newKind) JobKind() string { return "new" }

func TestUnknownKindAndBadArgumentsAreShownAndNotLost(t *testing.T) {
	r := newRig(t)
	old := r.replica(jobs.Do(finish))
	require.NoError(t, old.bus.InTx(t.Context(), func(tx messaging.Tx) error { return jobs.Add(t.Context(), tx, newKind{}) }))
	old.add("a", jobs.After(time.Hour))
	r.Exec(db, `UPDATE messaging_jobs SET args = '{"Name":7}', due_at = now() WHERE kind = 'call'`)
	r.AwaitInt(1, db, inState, "parked")

	admin := httptest.NewServer(old.AdminHandler("token"))
	defer admin.Close()
	stuck := testkit.Get[web.Page[adminapi.Job]](t, admin.URL+"/jobs/stuck", "Authorization: Bearer token").Items
	require.Len(t, stuck, 2)
	assert.Equal(t, []string{"waiting", `no running replica knows the kind "new"`}, []string{stuck[1].State, stuck[1].Error})
	assert.Contains(t, stuck[0].Error, "its arguments do not decode as a jobs_test.call")

	r.replica(jobs.Do(func(context.Context, jobs.Attempt[newKind]) error { return nil }))
	r.AwaitInt(1, db, inState+" AND kind = 'new' AND attempts = 1", "done")
}

func TestPruningForgetsOnlyJobsThatEndedLongAgo(t *testing.T) {
	r := newRig(t)
	p := r.replica(jobs.Do(finish))
	for _, name := range []string{"old", "young"} {
		p.add(name, jobs.Key(name))
	}
	p.add("later", jobs.After(time.Hour))
	r.AwaitInt(2, db, inState, "done")
	p.stop()
	r.Exec(db, "UPDATE messaging_jobs SET created_at = '2000-01-01', ended_at = ended_at - CASE key WHEN 'old' THEN interval '31 days' ELSE '29 days' END")
	r.replica()
	r.AwaitInt(2, db, "SELECT count(*) FROM messaging_jobs")
	assert.Equal(t, 1, r.Int(db, "SELECT count(*) FROM messaging_job_attempts"))
}

func TestCancelFindsATimerThatIsBeingMoved(t *testing.T) {
	r := newRig(t)
	p, ctx := r.replica(quickly(finish)), t.Context()
	p.add("a", jobs.Key("a"), jobs.After(time.Hour))

	result := make(chan jobs.Cancellation)
	require.NoError(t, p.bus.InTx(ctx, func(tx messaging.Tx) error {
		_, err := jobs.Cancel[call](ctx, tx, "a")
		go func() { result <- p.cancel("a") }()
		r.AwaitInt(1, db, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'")
		return errors.Join(err, jobs.Add(ctx, tx, call{"a"}, jobs.Key("a"), jobs.After(2*time.Hour)))
	}))
	require.Equal(t, jobs.Cancelled, <-result)
	r.AwaitInt(0, db, inState, "waiting")
}

func TestLeaseIsRenewedWhileTheParkedFunctionRuns(t *testing.T) {
	r := newRig(t)
	renewed := make(chan struct{})
	r.replica(jobs.Kind[call]{
		Do:     func(context.Context, attempt) error { return messaging.Permanent(errors.New("no")) },
		Parked: func(context.Context, messaging.Tx, attempt, error) error { <-renewed; return nil },
	}).add("a", jobs.Key("a"))

	r.AwaitInt(1, db, `SELECT count(*) FROM messaging_jobs j JOIN messaging_job_attempts a ON a.job_id = j.id
		WHERE j.attempts = 1 AND j.due_at > a.started_at + interval '21 seconds'`)
	close(renewed)
	r.AwaitInt(1, db, inState, "parked")
	require.Equal(t, "failed", r.ledger("a"))
}

func TestJobsThatAreAddedTogetherKeepTheirOwnOptions(t *testing.T) {
	r := newRig(t)
	ctx, p := t.Context(), r.replica()
	add := func(tx messaging.Tx, name string) error {
		return errors.Join(
			jobs.Add(ctx, tx, call{name}, jobs.Key(name+" timer"), jobs.After(time.Hour), jobs.Destination("there")),
			jobs.Add(ctx, tx, call{name}, jobs.Key(name+" dated"), jobs.At(time.Now().Add(2*time.Hour))))
	}
	require.NoError(t, p.bus.InTx(ctx, func(tx messaging.Tx) error { return errors.Join(add(tx, "a"), add(tx, "a")) }))
	p.add("a", jobs.Key("alone"), jobs.After(time.Hour), jobs.Destination("there"))
	assert.Equal(t, `a dated|call|waiting||2, a timer|there|waiting||1, alone|there|waiting||1`, r.Text(db, `
		SELECT string_agg(concat_ws('|', key, destination, state, last_error, round(extract(epoch FROM due_at - now()) / 3600)), ', ' ORDER BY key)
		FROM messaging_jobs WHERE args = '{"Name":"a"}' AND aggregate_id = '' AND correlation_id = causation_id AND traceparent LIKE '00-%'`))
}
