package jobs_test

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

func oneAtATime() jobs.Kind[call] {
	return jobs.Kind[call]{Do: finish, Options: jobs.Options{Workers: 1}}
}

func TestJobsStartInTheOrderAdded(t *testing.T) {
	r := newRig(t)
	p := r.replica(oneAtATime())
	const n = 100
	for i := range n {
		p.add(fmt.Sprintf("%03d", i))
	}
	r.AwaitInt(n, db, effects)
	assert.Equal(t, 1, r.Int(db, "SELECT (array_agg(name ORDER BY at) = array_agg(name ORDER BY name))::int FROM effects"))
}

func TestRoleThatMayOnlyAddRowsCanAddAJob(t *testing.T) {
	r := newRig(t)
	p, ctx := r.replica(jobs.Do(finish)), t.Context()
	r.Exec(db, "GRANT INSERT ON messaging_jobs TO pg_database_owner")
	require.NoError(t, p.bus.InTx(ctx, func(tx messaging.Tx) error {
		_, err := tx.Exec(ctx, "SET LOCAL ROLE pg_database_owner")
		return cmp.Or(err, jobs.Add(ctx, tx, call{"tenant"}))
	}))
	r.AwaitInt(1, db, effects+" WHERE name = 'tenant'")
}

func TestJobWhoseCommitIsRefusedIsNeverCalled(t *testing.T) {
	r := newRig(t)
	r.Exec(db, "CREATE TABLE late (n int UNIQUE INITIALLY DEFERRED)")
	var calls atomic.Int32
	p, ctx := r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		calls.Add(1)
		return finish(ctx, a)
	})), t.Context()
	const rounds = 10 // only an idle worker claims at the commit
	for i := range rounds {
		require.Error(t, p.bus.InTx(ctx, func(tx messaging.Tx) error {
			_, err := tx.Exec(ctx, "INSERT INTO late VALUES (1), (1)")
			return cmp.Or(err, jobs.Add(ctx, tx, call{"refused"}))
		}))
		p.add("kept")
		r.AwaitInt(i+1, db, effects)
	}
	p.stop()
	assert.EqualValues(t, rounds, calls.Load())
}
