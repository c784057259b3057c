package jobs_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

const inOrderRun = "SELECT string_agg(name, ' ' ORDER BY at) FROM effects"

// addWhileStopped commits jobs while no runner is there to start them.
func (r *rig) addWhileStopped(add func(context.Context, messaging.Tx)) {
	require.NoError(r.T, r.newBus(r.DB(db)).InTx(r.T.Context(), func(tx messaging.Tx) error {
		add(r.T.Context(), tx)
		return nil
	}))
}

func TestHigherPriorityStartsFirstUnlessALowerOneHasWaitedHoursLonger(t *testing.T) {
	r := newRig(t)
	r.addWhileStopped(func(ctx context.Context, tx messaging.Tx) {
		for _, priority := range []int{0, -1, 2, 1} {
			require.NoError(t, jobs.Add(ctx, tx, call{fmt.Sprint(priority)}, jobs.Priority(priority)))
		}
		require.NoError(t, jobs.Add(ctx, tx, call{"old"}))
	})
	r.Exec(db, `UPDATE messaging_jobs SET due_at = now() - interval '90 minutes' WHERE convert_from(args, 'UTF8') LIKE '%old%'`)

	r.replica(jobs.Kind[call]{Do: finish, Options: jobs.Options{AtOnce: 1}})

	r.AwaitInt(5, db, effects)
	assert.Equal(t, "2 old 1 0 -1", r.Text(db, inOrderRun))
}

func TestOneTenantsBacklogDoesNotDelayAnothersJob(t *testing.T) {
	r := newRig(t)
	r.addWhileStopped(func(ctx context.Context, tx messaging.Tx) {
		for range 400 {
			require.NoError(t, jobs.Add(ctx, tx, call{"big"}, jobs.Destination("big")))
		}
		require.NoError(t, jobs.Add(ctx, tx, call{"small"}, jobs.Destination("small")))
	})

	r.replica(jobs.Kind[call]{Do: finish, Options: jobs.Options{Workers: 2}})

	r.AwaitInt(401, db, effects)
	assert.Less(t, r.Int(db, effects+" WHERE at < (SELECT at FROM effects WHERE name = 'small')"), 100)
}

type otherCall struct{}

func (otherCall) JobKind() string { return "other-call" }

func TestKindsOfOneGroupShareEachDestinationsRate(t *testing.T) {
	r, options := newRig(t), jobs.Options{LimitGroup: "carrier", Rate: jobs.Rate{Count: 3, Per: time.Hour}}
	r.addWhileStopped(func(ctx context.Context, tx messaging.Tx) {
		for _, account := range []string{"a", "a", "a", "b", "b", "b"} {
			require.NoError(t, jobs.Add(ctx, tx, call{}, jobs.Destination(account)))
			require.NoError(t, jobs.Add(ctx, tx, otherCall{}, jobs.Destination(account)))
		}
	})
	other := jobs.Kind[otherCall]{Options: options, Do: func(context.Context, jobs.Attempt[otherCall]) error { return nil }}

	r.replica(jobs.Kind[call]{Do: finish, Options: options}, other)

	r.AwaitInt(6, db, inState, "done")
	r.AwaitInt(6, db, inState, "queued")
	r.AwaitInt(0, db, "SELECT count(*) FROM messaging_job_lanes WHERE next_at < now() + interval '30 minutes'")
	assert.Equal(t, 3, r.Int(db, inState+" AND destination = 'a'", "done"))
}
