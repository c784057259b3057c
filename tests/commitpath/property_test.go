package commitpath_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"example.com/orderflow/pkg/messaging"
)

const (
	seed = 1

	// Each is a run's rows, events and calls, as one text.
	plainOutcome = `SELECT concat_ws(' | ', (SELECT coalesce(string_agg(note, ', ' ORDER BY seq), '') FROM notes WHERE run = $1),
		(SELECT coalesce(string_agg(name, ', ' ORDER BY name), '') FROM plain_events WHERE aggregate_id = $1),
		(SELECT coalesce(string_agg(name || ' 1 false', ', ' ORDER BY name), '') FROM plain_jobs WHERE aggregate_id = $1 AND key IS NOT NULL))`
	lentOutcome = `SELECT concat_ws(' | ', (SELECT coalesce(string_agg(note, ', ' ORDER BY seq), '') FROM notes WHERE run = $1),
		(SELECT coalesce(string_agg(name, ', ' ORDER BY name), '') FROM handled WHERE run = $1),
		(SELECT coalesce(string_agg(name, ', ' ORDER BY name), '') FROM calls WHERE run = $1))`
	nothing = " |  | "
)

// knownPrograms have each gone wrong in some design.
func knownPrograms() []program {
	held := func(v verb, name string) step { return step{verb: v, name: name, deferred: true} }
	now := func(v verb, name string) step { return step{verb: v, name: name} }
	return []program{
		{steps: []step{held(enqueue, "a"), held(savepoint, "s"), held(enqueue, "b"), held(rollBack, "s")}},
		{steps: []step{held(add, "a"), held(savepoint, "s"), held(add, "b"), held(rollBack, "s")}},
		{steps: []step{now(write, "a"), now(savepoint, "s"), held(enqueue, "b"), held(add, "c"), held(rollBack, "s")}},
		{steps: []step{held(enqueue, "a"), held(look, ""), held(enqueue, "b")}},
		{steps: []step{now(savepoint, "s"), now(fail, ""), held(rollBack, "s"), held(enqueue, "a")}},
	}
}

type trial struct {
	program
	way, run string
	err      error
}

func TestEveryTransactionDoesWhatAPlainOneWould(t *testing.T) {
	t.Parallel()
	for name, load := range map[string]struct{ programs, atOnce int }{"idle": {15, 1}, "busy": {120, 16}} {
		t.Run(name, func(t *testing.T) {
			system := newSystem(t)
			s := startService(system, poolConfig(t, system.DatabaseURL(db)))
			programs, random := knownPrograms(), rand.New(rand.NewPCG(seed, uint64(load.atOnce)))
			for range load.programs {
				programs = append(programs, generate(random))
			}

			var trials []*trial
			var running errgroup.Group
			running.SetLimit(load.atOnce)
			for i, p := range programs {
				for _, way := range slices.Sorted(maps.Keys(s.waysAndJoins())) {
					tr := &trial{program: p, way: way, run: fmt.Sprint(way, " ", i)}
					trials = append(trials, tr)
					hangUpAfter := time.Duration(random.IntN(3000)) * time.Microsecond
					running.Go(func() error { s.try(tr, hangUpAfter); return nil })
					if isIdle := load.atOnce == 1; isIdle {
						require.NoError(t, running.Wait())
						s.settle()
					}
				}
			}
			require.NoError(t, running.Wait())
			s.settle()

			committed := 0
			for _, tr := range trials {
				committed += s.compare(tr)
			}
			assert.Greater(t, committed, len(trials)/2, "most programs leave something behind")
		})
	}
}

func (s *service) try(tr *trial, hangUpAfter time.Duration) {
	ctx, hangUp := context.WithCancel(s.T.Context())
	defer hangUp()
	tr.err = s.waysAndJoins()[tr.way](ctx, func(ctx context.Context, tx messaging.Tx) error {
		err := tr.runIn(ctx, lent{tx}, tr.run)
		if tr.hangsUp {
			time.AfterFunc(hangUpAfter, hangUp)
		}
		return err
	})
}

// compare runs the program as the reference. It returns 1 if that left anything behind.
func (s *service) compare(tr *trial) (committed int) {
	ctx, reference := s.T.Context(), "plain "+tr.run
	refused := pgx.BeginFunc(ctx, s.DB(db), func(tx pgx.Tx) error { return tr.runIn(ctx, plain{tx}, reference) })
	want := s.Text(db, plainOutcome, reference)
	switch {
	case tr.hangsUp && errors.Is(tr.err, context.Canceled):
		want = nothing // a caller who is told that it failed must be able to believe that
	case !errors.Is(tr.err, errElsewhere):
		assert.Equal(s.T, refused == nil, tr.err == nil, "%s returned %v, and pgx %v:\n%s", tr.run, tr.err, refused, tr.program)
	}
	assert.Equal(s.T, want, s.Text(db, lentOutcome, tr.run), "%s:\n%s", tr.run, tr.program)
	if want == nothing {
		return 0
	}
	return 1
}

func TestCommitIsSeenToItsEndWhenItsCallerLeaves(t *testing.T) {
	system := newSystem(t)
	s := startService(system, poolConfig(t, system.DatabaseURL(db)))
	s.Exec(db, `CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER wait AFTER INSERT ON notes INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION wait()`)
	p := program{steps: []step{{verb: write, name: "a"}, {verb: enqueue, name: "b"}, {verb: add, name: "c"}}}
	commit := func(ctx context.Context, run string) <-chan error {
		result := make(chan error, 1)
		go func() { result <- s.bus.InTx(ctx, func(tx messaging.Tx) error { return p.runIn(ctx, lent{tx}, run) }) }()
		return result
	}
	holder, err := s.DB(db).Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = holder.Rollback(context.Background()) }()
	_, err = holder.Exec(t.Context(), "SELECT pg_advisory_xact_lock(1)")
	require.NoError(t, err)

	short, stop := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer stop()
	require.ErrorIs(t, <-commit(short, "out of time"), context.DeadlineExceeded)

	ctx, hangUp := context.WithCancel(t.Context())
	result := commit(ctx, "hung up")
	s.AwaitInt(1, db, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")
	hangUp()
	require.NoError(t, holder.Rollback(t.Context()))
	require.NoError(t, <-result)
	s.settle()
	assert.Equal(t, "a | b | 2 1 false", s.Text(db, lentOutcome, "hung up"))
	assert.Equal(t, nothing, s.Text(db, lentOutcome, "out of time"))
}
