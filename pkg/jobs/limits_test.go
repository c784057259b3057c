package jobs_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

const attemptsMade = "SELECT count(*) FROM messaging_job_attempts"

func TestAtOnceHoldsAcrossReplicasAndHoldsUpNoOtherDestination(t *testing.T) {
	r, release := newRig(t), make(chan struct{})
	var mu sync.Mutex
	running, most := 0, 0
	count := func(by int) int {
		mu.Lock()
		defer mu.Unlock()
		running += by
		most = max(most, running)
		return running
	}
	kind := jobs.Kind[call]{Options: jobs.Options{AtOnce: 3}, Do: func(ctx context.Context, a attempt) error {
		if a.Job.Name == "slow" {
			count(+1)
			<-release
			time.Sleep(5 * time.Millisecond)
			count(-1)
		}
		return finish(ctx, a)
	}}
	replicas := []*replica{r.replica(kind), r.replica(kind), r.replica(kind)}
	for i := range 60 {
		replicas[i%3].add("slow", jobs.Destination("slow"))
	}
	testkit.Await(t, "running", 3, func() int { return count(0) })
	replicas[0].add("other", jobs.Destination("other"))
	r.AwaitInt(1, db, effects)
	close(release)
	r.AwaitInt(61, db, effects)
	assert.Equal(t, 3, most)
	assert.Equal(t, 61, r.Int(db, attemptsMade), "waiting is no attempt")
}

func TestRateHoldsAcrossReplicas(t *testing.T) {
	r, rate := newRig(t), jobs.Rate{Count: 5, Per: 300 * time.Millisecond}
	const total = 40
	kind := jobs.Kind[call]{Options: jobs.Options{Rate: rate}, Do: finish}
	replicas := []*replica{r.replica(kind), r.replica(kind), r.replica(kind)}
	for i := range total {
		replicas[i%3].add("")
	}
	r.AwaitInt(total, db, inState, "done")
	assert.Equal(t, total, r.Int(db, attemptsMade))

	// A call is made between its claim and its end, so however busy the machine is, these are at least a period apart.
	assert.Zero(t, r.Int(db, `SELECT count(*) FROM (
		SELECT finished_at - lag(started_at, $1) OVER (ORDER BY started_at) AS apart FROM messaging_job_attempts) a WHERE apart < $2`, rate.Count, rate.Per))
}

func TestRateIsUsedUpAndTheWaitCountsAgainstNoTimeLimit(t *testing.T) {
	s := newStopped(t)
	s.Runner.Handle(jobs.Kind[call]{Do: finish, Options: jobs.Options{Rate: jobs.Rate{Count: 10, Per: time.Second}, TimeLimit: time.Second}})
	require.NoError(t, s.bus.InTx(t.Context(), func(tx messaging.Tx) (err error) {
		for i := 0; i < 330 && err == nil; i++ {
			name := fmt.Sprint(i / 300)
			err = jobs.Add(t.Context(), tx, call{name}, jobs.Destination(name))
		}
		return err
	}))
	s.pass(3 * time.Second)
	assert.Equal(t, 30, s.Int(db, effects+" WHERE name = '1'"), "the second destination does not wait for the first")
	s.pass(28 * time.Second)
	assert.Equal(t, 330, s.Int(db, effects))
	assert.Equal(t, 330, s.Int(db, attemptsMade))
	assert.Equal(t, 10, s.Int(db, `SELECT max(n) FROM (
		SELECT count(*) OVER (PARTITION BY name ORDER BY at RANGE interval '1 second' PRECEDING) AS n FROM effects) windows`))
}

func TestDeadReplicaGivesItsSlotsBack(t *testing.T) {
	s := newStopped(t)
	s.Runner.Handle(jobs.Kind[call]{Do: finish, Options: jobs.Options{AtOnce: 1}})
	s.add("dead")
	s.Exec(db, "UPDATE messaging_jobs SET state = 'running', attempts = 1, due_at = now() + interval '20 seconds'")
	s.add("next")
	s.pass(19 * time.Second)
	assert.Zero(t, s.Int(db, effects))
	s.pass(time.Second)
	assert.Equal(t, "dead next", s.Text(db, ran))
}

func TestSchedulesAndReplaceHoldAcrossReplicas(t *testing.T) {
	r := newRig(t)
	var mu sync.Mutex
	var running []string
	kind := jobs.Do(func(ctx context.Context, a attempt) error {
		line := a.Job.Name[:1]
		mu.Lock()
		assert.NotContains(t, running, line, "two of one line are running")
		running = append(running, line)
		mu.Unlock()
		time.Sleep(20 * time.Millisecond)
		mu.Lock()
		running = slices.DeleteFunc(running, func(other string) bool { return other == line })
		mu.Unlock()
		return finish(ctx, a)
	})
	r.prepare = func(runner *jobs.Runner) {
		tick := func(due time.Time) jobs.Job { return call{fmt.Sprint("t", due.UnixMilli()/200)} }
		require.NoError(t, runner.Schedule("tick", "@every 200ms", tick, jobs.EachMissed()))
	}
	// Five times have been missed, so one transaction adds several runs.
	r.Exec(db, `INSERT INTO messaging_job_schedules (name, spec, declared_at, added_through, next_due)
		VALUES ('tick', '@every 200ms', now(), now() - interval '1 second', now())`)
	var adding sync.WaitGroup
	replicas := []*replica{r.replica(kind), r.replica(kind), r.replica(kind)}
	for _, p := range replicas {
		adding.Go(func() {
			for range 30 {
				p.add("replaced", jobs.Key("k"), jobs.Replace())
			}
		})
	}
	adding.Wait()
	replicas[0].stop()
	replicas[1].add("r-last", jobs.Key("k"), jobs.Replace())
	r.AwaitInt(1, db, effects+" WHERE name = 'r-last'")
	r.AwaitInt(1, db, "SELECT (count(*) >= 10)::int FROM effects WHERE name LIKE 't%'")
	assert.Zero(t, r.Int(db, "SELECT count(*) FROM messaging_jobs WHERE key LIKE 'tick@%' AND schedule IS NULL"))
	assert.Equal(t, "r-last", r.Text(db, "SELECT name FROM effects WHERE name LIKE 'r%' ORDER BY at DESC LIMIT 1"))
	assert.Zero(t, r.Int(db, `SELECT count(*) FROM (
		SELECT substr(name, 2)::bigint - lag(substr(name, 2)::bigint) OVER (ORDER BY at) AS step FROM effects WHERE name LIKE 't%') a WHERE step <> 1`))
}
