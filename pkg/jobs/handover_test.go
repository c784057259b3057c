package jobs_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

const (
	dyingAdder = "TEST_DYING_ADDER"
	// handedOver counts the jobs with this key whose first attempt began in the statement that added them.
	handedOver = `SELECT count(*) FROM messaging_jobs j JOIN messaging_job_attempts a ON a.job_id = j.id
		WHERE j.key = $1 AND a.started_at = j.first_due_at`
)

// awaitHandover adds jobs until one is handed over, which shows that the worker is idle and has a free slot.
func (r *rig) awaitHandover(p *replica) {
	testkit.Await(r.T, "a handover", 1, func() int {
		key := uuid.NewString()
		p.add("probe", jobs.Key(key))
		r.AwaitInt(1, db, inState+" AND key = $2", "done", key)
		return r.Int(db, handedOver, key)
	})
}

func oneAtATime() jobs.Kind[call] {
	return jobs.Kind[call]{Do: finish, Options: jobs.Options{Workers: 1}}
}

func TestOnlyAJobThatCommitsIsHandedOver(t *testing.T) {
	r := newRig(t)
	p, ctx := r.replica(oneAtATime()), t.Context()
	r.awaitHandover(p)
	require.Error(t, p.bus.InTx(ctx, func(tx messaging.Tx) error {
		err := jobs.Add(ctx, tx, call{"rolled back"})
		_, failure := tx.Deferred().Exec(ctx, "INSERT INTO effects (name) SELECT 1 / (random() * 0)::integer")
		return cmp.Or(err, failure)
	}))

	id := uuid.New()
	for _, option := range []jobs.Option{jobs.Key("once"), jobs.ID(id)} {
		p.add("first", option)
		r.awaitHandover(p)
		p.add("duplicate", option)
	}
	r.awaitHandover(p)
	assert.Equal(t, "first first", r.Text(db, "SELECT string_agg(name, ' ') FROM effects WHERE name <> 'probe'"))
}

func TestHandoverOvertakesNoJob(t *testing.T) {
	r := newRig(t)
	p := r.replica(oneAtATime())
	r.awaitHandover(p)
	const n = 100
	for i := range n {
		p.add(fmt.Sprintf("%03d", i))
	}
	r.AwaitInt(n, db, effects+" WHERE name <> 'probe'")
	assert.Equal(t, 1, r.Int(db, "SELECT (array_agg(name ORDER BY at) = array_agg(name ORDER BY name))::int FROM effects WHERE name <> 'probe'"))
}

func TestHandoverHeedsANewPauseAndARoleThatMayOnlyAdd(t *testing.T) {
	r := newRig(t)
	p, ctx := r.replica(jobs.Do(finish)), t.Context()
	r.Exec(db, "GRANT INSERT ON messaging_jobs TO pg_database_owner")
	r.awaitHandover(p)
	require.NoError(t, p.bus.InTx(ctx, func(tx messaging.Tx) error {
		_, err := tx.Exec(ctx, "SET LOCAL ROLE pg_database_owner")
		return cmp.Or(err, jobs.Add(ctx, tx, call{"tenant"}))
	}))
	r.AwaitInt(1, db, effects+" WHERE name = 'tenant'")

	r.awaitHandover(p)
	r.Exec(db, "INSERT INTO messaging_job_holds (kind, destination, actor, reason) VALUES ('call', '', 'ada', 'why')")
	p.add("held", jobs.Key("held"))
	assert.Zero(t, r.Int(db, "SELECT attempts FROM messaging_jobs WHERE key = 'held'"))
}

// runDyingAdder adds jobs, and ends the process before one that was handed over has done anything.
func runDyingAdder(url string) {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, url)
	check(err)
	bus, err := messaging.New(pool, messaging.Config{Name: "test"})
	check(err)
	runner, finished := jobs.New(pool, bus, jobs.Config{}), make(chan error)
	runner.Handle(jobs.Do(func(ctx context.Context, a attempt) error {
		var wasHandedOver int
		if check(pool.QueryRow(ctx, handedOver, a.Key).Scan(&wasHandedOver)); wasHandedOver == 1 {
			os.Exit(crashCode)
		}
		finished <- nil
		return nil
	}))
	go runner.Run(ctx)
	for {
		check(bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, call{"victim"}, jobs.Key(uuid.NewString())) }))
		check(<-finished)
	}
}

func TestKillBetweenAHandoverAndItsCallHasOneEffect(t *testing.T) {
	r := newRig(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = []string{dyingAdder + "=" + r.databaseURL, testkit.RaceSetting}
	output, _ := cmd.CombinedOutput()
	require.Equal(t, crashCode, cmd.ProcessState.ExitCode(), string(output))
	key := r.Text(db, "SELECT key FROM messaging_jobs ORDER BY id DESC LIMIT 1")

	r.Exec(db, "UPDATE messaging_jobs SET due_at = now() WHERE state = 'running'") // the leases run out
	r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		a.Job.Name = fmt.Sprint(a.Key, " ", a.Number, " ", a.Unknown)
		return finish(ctx, a)
	}))
	r.AwaitInt(1, db, effects+" WHERE name = $1", key+" 2 true")
	assert.Equal(t, "unknown done", r.ledger(key))
}
