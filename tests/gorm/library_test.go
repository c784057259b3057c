package library_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"example.org/library"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const db = "library"

type overdue struct{}

func reminders() workflow.Definition[library.Loan] {
	type run = workflow.Run[library.Loan]
	return workflow.Define[library.Loan]("reminders",
		workflow.StartOn(func(w *run, loan library.Loan) {
			w.SetTimer(overdue{}, loan.Due.Sub(w.Now))
			w.GoTo("lent")
		}, "lent"),
		workflow.In("lent", workflow.On(func(w *run, _ overdue) { w.GoTo("late") }, "late")),
		workflow.Final("late"),
	)
}

func TestGORMsTransactionCommitsAnEventAJobAndAWorkflowOrNone(t *testing.T) {
	s, ctx := testkit.NewSystem(t), t.Context()
	pool := s.DB(db)
	orm, err := gorm.Open(postgres.Open(s.DatabaseURL(db)))
	require.NoError(t, err)
	standard, err := orm.DB()
	require.NoError(t, err)
	t.Cleanup(func() { _ = standard.Close() })
	require.NoError(t, library.Migrate(ctx, s.DatabaseURL(db), standard))
	bus, err := messaging.New(pool, messaging.Config{
		Name: db, URL: s.AMQPURL(), Exchange: "loan",
		Subscriptions: []messaging.Subscription{{Queue: "ledger", Exchange: "loan", Pattern: "#"}},
	})
	require.NoError(t, err)
	runner, service := jobs.New(pool, bus, jobs.Config{}), library.Service{DB: orm, Bus: bus}
	service.Reminders, err = workflow.Serve(workflow.NewHost(pool, bus, runner, workflow.Config{}), reminders())
	require.NoError(t, err)
	bus.Use(library.AsTenant)
	require.NoError(t, runner.Handle(jobs.Do(func(context.Context, jobs.Attempt[library.Receipt]) error { return nil })))
	require.NoError(t, bus.Subscribe("ledger", messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[library.Loan]) error {
		if err := service.Book(ctx, tx, m); err != nil || m.Attempt > 1 {
			return err
		}
		return errors.New("the first attempt fails after GORM has written")
	})))
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { bus.Run(ctx) })
	running.Go(func() { runner.Run(ctx) })

	refused := errors.New("too many books")
	require.ErrorIs(t, service.Lend(ctx, library.Loan{ID: "L-1", Tenant: "acme", Due: time.Now()}, func() error { return refused }), refused)
	require.NoError(t, service.Lend(ctx, library.Loan{ID: "L-2", Tenant: "zenith", Due: time.Now()}, func() error { return nil }))

	s.AwaitInt(1, db, "SELECT count(*) FROM messaging_workflows WHERE state = 'late'")
	s.AwaitInt(1, db, "SELECT count(*) FROM messaging_jobs WHERE kind = 'receipt' AND state = 'done'")
	s.AwaitInt(1, db, "SELECT count(*) FROM entries")
	assert.Equal(t, "L-2 zenith", s.Text(db, "SELECT loan_id || ' ' || tenant FROM entries"))
	for _, table := range []string{"loans", "messaging_outbox", "messaging_workflows", "messaging_jobs WHERE kind = 'receipt'"} {
		assert.Equal(t, 1, s.Int(db, "SELECT count(*) FROM "+table), table)
	}
}
