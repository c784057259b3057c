// Package commitpath_test holds every transaction that the library lends out to what a plain pgx transaction does.
package commitpath_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	db     = "app"
	schema = `CREATE TABLE notes (seq serial, run text, note text NOT NULL);
		CREATE TABLE checked_at_commit (run text UNIQUE INITIALLY DEFERRED);
		CREATE TABLE plain_events (aggregate_id text, name text);
		CREATE TABLE plain_jobs (aggregate_id text, key text UNIQUE, name text);
		CREATE TABLE handled (run text, name text);
		CREATE TABLE calls (run text, name text);
		CREATE FUNCTION enter_region() RETURNS void LANGUAGE plpgsql AS 'BEGIN SET app.region = ''east''; END'`
)

type happened struct{ Run, Name string }

func (happened) EventType() string     { return "app.happened" }
func (h happened) AggregateID() string { return h.Run }

type call struct{ Run, Name string }

func (call) JobKind() string       { return "call" }
func (c call) AggregateID() string { return c.Run }

// errand is an event and a job that has a function of the test's run in its transaction.
type errand struct{ ID string }

func (errand) EventType() string     { return "app.errand" }
func (errand) JobKind() string       { return "errand" }
func (e errand) AggregateID() string { return e.ID }

type sharedErrand struct{ errand }

func (sharedErrand) JobKind() string { return "shared-errand" }

type work = func(context.Context, messaging.Tx) error

// service is a bus and a runner on their default options, but that nothing is tried twice.
type service struct {
	*testkit.System
	pool     *pgxpool.Pool
	standard *sql.DB
	bus      *messaging.Bus
	errands  sync.Map
}

func newSystem(t *testing.T) *testkit.System {
	t.Parallel()
	s := testkit.NewSystem(t)
	s.Exec(db, schema)
	return s
}

func poolConfig(t *testing.T, url string) *pgxpool.Config {
	config, err := pgxpool.ParseConfig(url + "&pool_max_conns=8")
	require.NoError(t, err)
	return config
}

func startService(system *testkit.System, config *pgxpool.Config) *service {
	t, quiet, observer := system.T, slog.New(slog.DiscardHandler), system.DB(db)
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	s := &service{System: system, pool: pool, standard: stdlib.OpenDB(*config.ConnConfig)}
	s.standard.SetMaxOpenConns(4)
	t.Cleanup(func() { _ = s.standard.Close() })
	s.bus, err = messaging.New(pool, messaging.Config{
		Name: "test", URL: s.AMQPURL(), Exchange: "app", Logger: quiet, NoRetries: true,
		Subscriptions: []messaging.Subscription{{Queue: "app", Exchange: "app", Pattern: "#"}},
	})
	require.NoError(t, err)
	s.bus.Subscribe("app",
		messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[happened]) error {
			_, err := tx.Exec(ctx, "INSERT INTO handled VALUES ($1, $2)", m.Event.Run, m.Event.Name)
			return err
		}),
		messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[errand]) error {
			return s.workOf(m.Event)(ctx, tx)
		}))

	runner := jobs.New(pool, s.bus, jobs.Config{Logger: quiet})
	runner.Handle(
		jobs.Do(func(ctx context.Context, a jobs.Attempt[call]) error { // every call is counted, whatever becomes of its job
			_, err := observer.Exec(ctx, "INSERT INTO calls VALUES ($1, $2)", a.Job.Run, fmt.Sprint(a.Job.Name, " ", a.Number, " ", a.Unknown))
			return err
		}),
		jobs.Kind[errand]{Options: jobs.Options{MaxAttempts: 1}, Do: func(ctx context.Context, a jobs.Attempt[errand]) error {
			return a.Finish(ctx, func(tx messaging.Tx) error { return s.workOf(a.Job)(ctx, tx) })
		}},
		jobs.Kind[sharedErrand]{Options: jobs.Options{MaxAttempts: 1, SharedTx: true}, Do: func(ctx context.Context, a jobs.Attempt[sharedErrand]) error {
			return a.Finish(ctx, func(tx messaging.Tx) error { return s.workOf(a.Job.errand)(ctx, tx) })
		}})

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.bus.Run(ctx) })
	running.Go(func() { runner.Run(ctx) })
	t.Cleanup(func() { stop(); running.Wait() })
	testkit.Await(t, "ready", nil, s.bus.Ready)
	return s
}

func (s *service) workOf(e errand) work {
	f, _ := s.errands.Load(e.ID)
	return f.(work)
}

// errElsewhere is the answer of a way in whose outcome only the database can tell.
var errElsewhere = errors.New("it runs in the background")

// waysIn are the transactions that the library lends out.
func (s *service) waysIn() map[string]func(context.Context, work) error {
	send := func(as func(context.Context, messaging.Tx, errand) error) func(context.Context, work) error {
		return func(_ context.Context, f work) error {
			ctx, e := s.T.Context(), errand{uuid.NewString()}
			s.errands.Store(e.ID, f)
			assert.NoError(s.T, s.bus.InTx(ctx, func(tx messaging.Tx) error { return as(ctx, tx, e) }))
			return errElsewhere
		}
	}
	return map[string]func(context.Context, work) error{
		"InTx": func(ctx context.Context, f work) error {
			return s.bus.InTx(ctx, func(tx messaging.Tx) error { return f(ctx, tx) })
		},
		"InSharedTx": func(ctx context.Context, f work) error {
			return s.bus.InSharedTx(ctx, func(tx messaging.Tx) error { return f(ctx, tx) })
		},
		"a handler":       send(func(ctx context.Context, tx messaging.Tx, e errand) error { return messaging.Enqueue(ctx, tx, e) }),
		"a Finish":        send(func(ctx context.Context, tx messaging.Tx, e errand) error { return jobs.Add(ctx, tx, e) }),
		"a shared Finish": send(func(ctx context.Context, tx messaging.Tx, e errand) error { return jobs.Add(ctx, tx, sharedErrand{e}) }),
	}
}

// waysAndJoins adds the transactions that a caller begins, and whose sessions are its own affair.
func (s *service) waysAndJoins() map[string]func(context.Context, work) error {
	ways := map[string]func(context.Context, work) error{
		"Join": func(ctx context.Context, f work) error {
			return pgx.BeginFunc(s.T.Context(), s.pool, func(tx pgx.Tx) error { return f(ctx, s.bus.Join(tx)) })
		},
		"JoinSQL": func(ctx context.Context, f work) error {
			tx, err := s.standard.Begin()
			if err != nil {
				return err
			}
			if err := f(ctx, s.bus.JoinSQL(tx)); err != nil {
				return errors.Join(err, tx.Rollback())
			}
			return tx.Commit()
		},
	}
	maps.Copy(ways, s.waysIn())
	return ways
}

// settle waits until every event has been handled or dead-lettered, and every job has ended or is parked.
func (s *service) settle() {
	const open = `SELECT (SELECT count(*) FROM messaging_outbox o WHERE NOT EXISTS (SELECT FROM messaging_inbox i WHERE i.message_id = o.message_id::text))
		+ (SELECT count(*) FROM messaging_jobs WHERE state IN ('waiting', 'running'))`
	s.AwaitInt(0, db, open)
}
