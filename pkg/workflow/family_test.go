package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow"
)

// agency serves trips and bookings. The hotels' code for a booking is its id, unless it is given one code for all.
type agency struct {
	*testkit.System
	bus      *messaging.Bus
	runner   *jobs.Runner
	trips    *workflow.Workflows[trip]
	bookings *workflow.Workflows[booking]
	admin    web.Client
	answer   func(booking string) string
}

func newAgency(t *testing.T, options jobs.Options) *agency {
	t.Parallel()
	a, quiet := &agency{System: testkit.NewSystemWithoutBroker(t)}, slog.New(slog.DiscardHandler)
	pool, err := pgxpool.New(t.Context(), a.DB(db).Config().ConnString()+"&pool_max_conns=8")
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	a.bus, err = messaging.New(pool, messaging.Config{Name: db, Logger: quiet})
	require.NoError(t, err)
	a.runner, a.answer = jobs.New(pool, a.bus, jobs.Config{Logger: quiet}), func(booking string) string { return booking }
	host := workflow.NewHost(pool, a.bus, a.runner, workflow.Config{Logger: quiet})
	a.trips, err = workflow.Serve(host, wholeTrip)
	require.NoError(t, err)
	a.bookings, err = workflow.Serve(host, hotelBooking, workflow.Do(func(_ context.Context, at jobs.Attempt[reserve]) (workflow.Message, error) {
		return reserved{Code: a.answer(at.Job.Booking)}, nil
	}, options))
	require.NoError(t, err)
	server := httptest.NewServer(host.AdminHandler("t"))
	t.Cleanup(server.Close)
	a.admin = web.Client{BaseURL: server.URL, Header: http.Header{"Authorization": {"Bearer t"}}}
	return a
}

func (a *agency) run() *agency {
	var running sync.WaitGroup
	running.Go(func() { a.runner.Run(a.T.Context()) })
	a.T.Cleanup(running.Wait)
	return a
}

func (a *agency) do(f func(context.Context, messaging.Tx) error) error {
	return a.bus.InTx(a.T.Context(), func(tx messaging.Tx) error { return f(a.T.Context(), tx) })
}

func (a *agency) plan(id string, hotels ...string) (standing workflow.Standing) {
	require.NoError(a.T, a.do(func(ctx context.Context, tx messaging.Tx) error {
		return a.trips.Start(ctx, tx, id, planned{Hotels: hotels}, workflow.Report(&standing))
	}))
	return standing
}

func (a *agency) confirm(code string) {
	assert.NoError(a.T, a.do(func(ctx context.Context, tx messaging.Tx) error { return a.bookings.Route(ctx, tx, confirmed{code}) }))
}

func (a *agency) awaitEnd() trip {
	ctx, cancel := context.WithTimeout(a.T.Context(), testkit.Patience)
	defer cancel()
	ended, err := a.trips.Await(ctx, "T")
	require.NoError(a.T, err)
	return ended.Data
}

func hotels(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("h", i))
	}
	return names
}

const inReview = "SELECT count(*) FROM messaging_workflows WHERE review <> ''"

func TestEachChildEndsOnceWhetherItsMessageComesBeforeItsAliasOrAfter(t *testing.T) {
	a := newAgency(t, jobs.Options{}).run()
	var racing sync.WaitGroup
	racing.Go(func() {
		for _, hotel := range hotels(60) {
			a.confirm("T:" + hotel)
		}
	})

	assert.Equal(t, workflow.Began, a.plan("T", hotels(60)...))
	racing.Wait()
	a.awaitEnd()

	a.AwaitInt(0, db, "SELECT count(*) FROM messaging_jobs WHERE ended_at IS NULL")
	assert.Equal(t, trip{Booked: 60}, a.awaitEnd())
	assert.Equal(t, workflow.HadFinished, a.plan("T", "another"))
	assert.Zero(t, a.Int(db, "SELECT count(*) FROM messaging_workflows WHERE finished_at IS NULL"))
}

func TestAnOfferedActionWithdrawsTheCallsThatWaitAndIsTooLateForOneThatRuns(t *testing.T) {
	a := newAgency(t, jobs.Options{AtOnce: 1})
	began, mayAnswer := make(chan string, 5), make(chan struct{})
	a.answer = func(booking string) string { began <- booking; <-mayAnswer; return booking }
	a.run().plan("T", hotels(5)...)
	running := <-began
	a.AwaitInt(5, db, "SELECT count(*) FROM messaging_jobs WHERE kind = 'reserve'")
	assert.Equal(t, workflow.WasRunning, a.plan("T"))

	act := adminapi.WorkflowAct{Kind: "trip", ID: "T", Action: "called-off", Fields: map[string]string{"Hotel": "all"}, By: "ada", Reason: "ill"}
	_, err := web.Post[adminapi.WorkflowDetail](t.Context(), a.admin, "/workflows/act", act)
	require.NoError(t, err)
	a.AwaitInt(5, db, "SELECT count(*) FROM messaging_workflow_steps WHERE what LIKE 'withdrew-reserve%'")
	close(mayAnswer)
	a.confirm(running)

	a.awaitEnd()
	assert.Empty(t, began, "no withdrawn call is made")
	assert.Equal(t, 4, a.Int(db, "SELECT count(*) FROM messaging_jobs WHERE kind = 'reserve' AND state = 'cancelled'"))
}

func TestTwoRunningWorkflowsThatClaimOneAliasGoToReview(t *testing.T) {
	a := newAgency(t, jobs.Options{})
	a.answer = func(string) string { return "same" }

	a.run().plan("T", hotels(2)...)

	a.AwaitInt(2, db, inReview+" AND review LIKE '%the same alias%'")
	found, err := web.Post[[]adminapi.WorkflowDetail](t.Context(), a.admin, "/workflows/search", adminapi.IDs{IDs: []string{"same"}})
	require.NoError(t, err)
	require.Len(t, found, 1)
	assert.Equal(t, &adminapi.WorkflowName{Kind: "trip", ID: "T"}, found[0].Parent)
}

func TestAChildWhoseIDIsInUseSendsItsParentToReview(t *testing.T) {
	a := newAgency(t, jobs.Options{}).run()
	require.NoError(t, a.do(func(ctx context.Context, tx messaging.Tx) error { return a.bookings.Start(ctx, tx, "T:ritz", wanted{}) }))

	a.plan("T", "ritz")

	a.AwaitInt(1, db, inReview+" AND id = 'T' AND review LIKE '%that id is in use%'")
}

func TestNamedCallsAndTimersOfOneTypeEachHaveTheirOwnJob(t *testing.T) {
	a := newAgency(t, jobs.Options{}).run()

	require.NoError(t, a.do(func(ctx context.Context, tx messaging.Tx) error {
		return a.bookings.Start(ctx, tx, "B", wanted{Rooms: 3})
	}))

	assert.Equal(t, 3, a.Int(db, "SELECT count(*) FROM messaging_jobs WHERE kind = 'workflow-timer'"))
	a.AwaitInt(3, db, "SELECT count(*) FROM messaging_jobs WHERE kind = 'reserve' AND state = 'done'")
}

func TestListFindsByLabelAndTooManyOfAnythingIsRefused(t *testing.T) {
	a := newAgency(t, jobs.Options{})
	a.plan("T1", "ritz", "savoy")
	a.plan("T2", "savoy")
	ids := func(hotel string) (ids []string) {
		page, err := a.trips.List(t.Context(), workflow.Filter{Label: "hotel", LabelValue: hotel}, web.Paging[string]{Limit: 10})
		require.NoError(t, err)
		for _, found := range page.Items {
			ids = append(ids, found.ID)
		}
		return ids
	}

	assert.Equal(t, []string{"T1"}, ids("ritz"))
	assert.Equal(t, []string{"T1", "T2"}, ids("savoy"))
	assert.ErrorContains(t, a.do(func(ctx context.Context, tx messaging.Tx) error {
		return a.trips.Start(ctx, tx, "T3", planned{Hotels: hotels(101)})
	}), "more than 100")
	assert.ErrorContains(t, a.do(func(ctx context.Context, tx messaging.Tx) error {
		return a.bookings.Start(ctx, tx, "B", wanted{Rooms: 501})
	}), "more than 1000 timers and calls")
}

func TestAStepFailsWithItsHookAndAwaitEndsWithItsContext(t *testing.T) {
	a := newAgency(t, jobs.Options{})
	full := errors.New("the read model is full")
	a.trips.AfterStep(func(_ context.Context, _ messaging.Tx, id string, _ workflow.Snapshot[trip]) error {
		return map[string]error{"T2": full}[id]
	})
	a.plan("T1", "ritz")

	assert.ErrorIs(t, a.do(func(ctx context.Context, tx messaging.Tx) error { return a.trips.Start(ctx, tx, "T2", planned{}) }), full)
	_, err := a.trips.Await(t.Context(), "T2")
	assert.True(t, web.HasStatus(err, http.StatusNotFound), err)
	reached, err := a.trips.Await(t.Context(), "T1", open)
	require.NoError(t, err)
	assert.Equal(t, open, reached.State)
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = a.trips.Await(brief, "T1")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestOneMiddlewareSeesEveryJobAndStepWithItsHeadersAndItsPanic(t *testing.T) {
	a := newAgency(t, jobs.Options{FirstWait: time.Millisecond})
	var seen sync.Map
	a.bus.Use(func(ctx context.Context, work messaging.Work, next func(context.Context) error) error {
		err := next(ctx)
		seen.Store(fmt.Sprintln(work.Type, work.Name, messaging.Header(ctx, "tenant"), work.Tx != nil, err != nil), true)
		return err
	})
	var once sync.Once
	a.answer = func(booking string) string {
		once.Do(func() { panic("a bug") })
		return booking
	}
	a.run()

	require.NoError(t, a.do(func(ctx context.Context, tx messaging.Tx) error {
		return a.trips.Start(messaging.WithHeader(ctx, "tenant", "acme"), tx, "T", planned{Hotels: []string{"ritz"}})
	}))
	a.AwaitInt(1, db, "SELECT count(*) FROM messaging_jobs WHERE kind = 'reserve' AND state = 'done'")
	a.confirm("T:ritz")
	a.awaitEnd()

	for _, want := range []string{"step trip acme true false", "step booking acme true false", "job reserve acme false true", "job reserve acme false false", "finish reserve acme true false"} {
		_, isSeen := seen.Load(want + "\n")
		assert.True(t, isSeen, want)
	}
	assert.Zero(t, a.Int(db, "SELECT count(*) FROM messaging_jobs WHERE headers IS NULL"), "a signal with no header does not lose the workflow's")
}
