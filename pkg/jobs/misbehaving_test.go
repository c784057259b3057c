package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

func TestJobIsParkedThoughItsParkedFunctionTimesOut(t *testing.T) {
	r := newRig(t)
	r.replica(jobs.Kind[call]{
		Do: func(context.Context, attempt) error { return messaging.Permanent(errors.New("no")) },
		Parked: func(ctx context.Context, tx messaging.Tx, _ attempt, _ error) error {
			_, err := tx.Exec(ctx, "SELECT pg_sleep(60)")
			return err
		},
		Options: jobs.Options{Timeout: time.Second},
	}).add("a", jobs.Key("a"))
	r.AwaitInt(1, db, inState+" AND last_error LIKE 'no; then its Parked function failed: timed out%'", "parked")
	assert.Equal(t, "failed", r.ledger("a"))
}

func TestFinishThatFailedIsNotDoneThoughItsErrorIsDropped(t *testing.T) {
	r := newRig(t)
	r.replica(quickly(func(ctx context.Context, a attempt) error {
		if a.Number == 1 {
			_ = a.Finish(ctx, func(messaging.Tx) error { return errors.New("no") })
			return nil
		}
		return finish(ctx, a)
	})).add("a", jobs.Key("a"))
	r.AwaitInt(1, db, inState, "done")
	assert.Equal(t, []any{1, "unknown done"}, []any{r.Int(db, effects), r.ledger("a")})
}

func TestFinishThatOutlastsTheAttemptsTimeIsWaitedFor(t *testing.T) {
	r := newRig(t)
	kind := quickly(func(ctx context.Context, a attempt) error {
		return a.Finish(ctx, func(messaging.Tx) error {
			time.Sleep(2 * time.Second)
			return nil
		})
	})
	kind.Timeout = 200 * time.Millisecond
	r.replica(kind).add("a", jobs.Key("a"))
	r.AwaitInt(1, db, inState, "done")
	assert.Equal(t, "done", r.ledger("a"))
}

func TestProcessDoesNotTakeOverAJobThatItIsStillRunning(t *testing.T) {
	r := newRig(t)
	goOn := make(chan struct{})
	p := r.replica(holding("long", goOn))
	p.add("long", jobs.Key("long"))
	r.AwaitInt(1, db, inState, "running")
	r.Exec(db, "UPDATE messaging_jobs SET due_at = now()") // as after an outage that outlasts the lease
	p.add("later")
	r.AwaitInt(1, db, effects)
	close(goOn)
	r.AwaitInt(2, db, inState, "done")
	assert.Equal(t, "done", r.ledger("long"))
}

func TestJobsThatDiedTogetherTwiceRunOneAtATime(t *testing.T) {
	r := newRig(t)
	idle := r.replica()
	for i := range 8 {
		idle.add(fmt.Sprint(i))
	}
	r.Exec(db, "UPDATE messaging_jobs SET state = 'running', attempts = 2, deaths = 1")

	var running atomic.Int32
	r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		defer running.Add(-1)
		assert.EqualValues(t, 1, running.Add(1))
		time.Sleep(100 * time.Millisecond)
		return finish(ctx, a)
	}))
	r.AwaitInt(8, db, effects)
}
