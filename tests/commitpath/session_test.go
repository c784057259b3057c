package commitpath_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

// noteSession writes down all that a borrower can leave behind.
const noteSession = `INSERT INTO public.notes (run, note) SELECT 'session', concat_ws(' ', current_user = session_user,
	nullif(current_setting('app.tenant', true), ''), nullif(current_setting('app.region', true), ''), current_setting('search_path'),
	current_setting('timezone'), current_setting('work_mem') = '77MB', to_regclass('pg_temp.scratch'),
	(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()))`

func misdeeds() []string {
	return []string{
		"SET ROLE pg_database_owner", "SET LOCAL ROLE pg_database_owner", "SET app.tenant = 'acme'", "SELECT enter_region()",
		"SELECT set_config('search_path', 'nowhere', false), set_config('timezone', 'Europe/Rome', false)", "SET work_mem = '77MB'",
		"CREATE TEMP TABLE scratch (); SELECT pg_advisory_lock_shared(1)",
	}
}

// sessionsSeen has every kind of transaction do every misdeed, and returns the sessions that they began with.
func (s *service) sessionsSeen() string {
	for _, commits := range []bool{true, false, true} {
		for _, misdeed := range misdeeds() {
			for way, run := range s.waysIn() {
				err := run(s.T.Context(), func(ctx context.Context, tx messaging.Tx) error {
					err := cmp.Or(lent{tx}.exec(ctx, true, noteSession), lent{tx}.exec(ctx, commits, misdeed))
					if !commits {
						return errors.New("a rollback keeps a lock too")
					}
					return err
				})
				if commits && !errors.Is(err, errElsewhere) {
					require.NoError(s.T, err, "%s: %s", way, misdeed)
				}
			}
		}
		s.settle()
	}
	require.Equal(s.T, 2*len(misdeeds())*len(s.waysIn()), s.Int(db, "SELECT count(*) FROM notes"))
	return s.Text(db, "SELECT string_agg(DISTINCT note, ' | ') FROM notes")
}

func TestNothingThatABorrowerDoesReachesTheNext(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"cache_statement", "cache_describe"} {
		t.Run(mode, func(t *testing.T) {
			system := newSystem(t)
			s := startService(system, poolConfig(t, system.DatabaseURL(db)+"&timezone=Asia/Tokyo&default_query_exec_mode="+mode))
			assert.Equal(t, `t "$user", public Asia/Tokyo f 0`, s.sessionsSeen())
		})
	}
}

func TestBorrowersGetTheSessionThatThePoolSetUp(t *testing.T) {
	system := newSystem(t)
	config := poolConfig(t, system.DatabaseURL(db))
	var connections atomic.Int32
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		connections.Add(1)
		_, err := conn.Exec(ctx, "PREPARE mine AS SELECT 1; SET app.tenant = 'house'; SET timezone = 'Asia/Tokyo'; SET search_path = public")
		return err
	}
	s := startService(system, config)
	assert.Equal(t, "t house public Asia/Tokyo f 0", s.sessionsSeen())
	assert.LessOrEqual(t, int(connections.Load()), 8+7, "the service's pool and the runner's own are enough")
}

func TestConnectionsThatAreHeldServeWhenTheServerAllowsNoMore(t *testing.T) {
	system := newSystem(t)
	config := poolConfig(t, system.DatabaseURL(db))
	system.DB(db).Reset()
	_, err := system.Superuser.Exec(t.Context(), fmt.Sprintf("ALTER ROLE %s CONNECTION LIMIT 2", config.ConnConfig.User))
	require.NoError(t, err)
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	require.NoError(t, err)
	defer pool.Close()
	testkit.Await(t, "a first connection", nil, func() error { return pool.Ping(t.Context()) })
	bus, err := messaging.New(pool, messaging.Config{Name: "test"})
	require.NoError(t, err)

	var callers errgroup.Group
	for range 100 {
		callers.Go(func() error {
			return bus.InTx(t.Context(), func(tx messaging.Tx) error { return lent{tx}.exec(t.Context(), false, "SELECT pg_sleep(0.005)") })
		})
	}
	require.NoError(t, callers.Wait())
}
