package workflow_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/jobs/jobstest"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow"
)

// These tests are of workflows as people first write them. Whatever cannot work must be refused, or go to review.

type (
	opened struct{}
	joined struct{}
	nudge  struct{ Who int }
	hidden struct{ amount int }
	note   struct{ Text string }
	purse  struct {
		Nudges int
		Name   string `json:"name"`
		amount int
	}
	purseRun = workflow.Run[purse]
)

// desk runs workflows with no broker, by a clock that the test moves.
type desk struct {
	*jobstest.Harness
	*testkit.System
	bus   *messaging.Bus
	host  *workflow.Host
	admin web.Client
	logs  bytes.Buffer
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{System: testkit.NewSystemWithoutBroker(t)}
	var err error
	d.bus, err = messaging.New(d.DB(db), messaging.Config{Name: db, URL: "amqp://127.0.0.1:1", Exchange: "invoice"})
	require.NoError(t, err)
	d.Harness, err = jobstest.New(t.Context(), d.DB(db), d.bus, time.Now())
	require.NoError(t, err)
	d.host = workflow.NewHost(d.DB(db), d.bus, d.Runner, workflow.Config{Logger: slog.New(slog.NewTextHandler(&d.logs, nil))})
	server := httptest.NewServer(d.bus.AdminHandler("t"))
	t.Cleanup(server.Close)
	d.admin = web.Client{BaseURL: server.URL, Header: http.Header{"Authorization": {"Bearer t"}}}
	return d
}

type purses struct {
	*workflow.Workflows[purse]
	*desk
}

// serve runs a workflow whose start does what the test says, and whose one state has the rules.
func (d *desk) serve(kind string, atStart func(*purseRun), rules []workflow.Rule, callers ...workflow.Caller) purses {
	all, err := workflow.Serve(d.host, workflow.Define[purse](kind,
		workflow.StartOn(func(w *purseRun, _ opened) { atStart(w); w.GoTo(owing) }, owing),
		workflow.StartOn(func(w *purseRun, _ joined) { w.GoTo(owing) }, owing),
		workflow.Final(owing, rules...),
	), callers...)
	require.NoError(d.T, err)
	return purses{all, d}
}

func (p purses) send(id string, message workflow.Message) error { //nolint:unparam // the id reads better where it is used
	ctx := p.T.Context()
	err := p.bus.InTx(ctx, func(tx messaging.Tx) error { return p.Signal(ctx, tx, id, message) })
	return cmp.Or(err, p.RunDue(ctx))
}

func (p purses) get(id string) workflow.Snapshot[purse] { //nolint:unparam // as above
	found, err := p.Get(p.T.Context(), id)
	require.NoError(p.T, err)
	return found
}

func doNothing(*purseRun)  {}
func callOnce(w *purseRun) { w.Call(ask{Invoice{w.ID}}) }

func countAnswers() []workflow.Rule {
	return []workflow.Rule{workflow.On(func(w *purseRun, _ answer) { w.Data.Nudges++ })}
}

func answering(f func(jobs.Attempt[ask]) error) workflow.Caller {
	return workflow.Do(func(_ context.Context, a jobs.Attempt[ask]) (workflow.Message, error) { return answer{}, f(a) }, jobs.Options{})
}

func TestCallAndEventThatAreMadeAgainAfterARestoreKeepTheirIDs(t *testing.T) {
	d := newDesk(t)
	var keys []string
	again := workflow.On(func(w *purseRun, _ nudge) { callOnce(w); w.Send(ReminderDue{Invoice{w.ID}}) })
	p := d.serve("purse", callOnce, append(countAnswers(), again), answering(func(a jobs.Attempt[ask]) error {
		keys = append(keys, a.Key)
		return nil
	}))
	require.NoError(t, p.send("a", opened{}))
	d.Backup(db)
	require.NoError(t, p.send("a", nudge{}))
	sent := d.Text(db, "SELECT message_id::text FROM messaging_outbox")

	d.Restore(db)
	_, err := d.Superuser.Exec(t.Context(), "ALTER DATABASE "+d.Database(db)+" SET search_path = public, jobstest, pg_catalog")
	require.NoError(t, err)
	require.NoError(t, p.send("a", nudge{}))
	assert.Equal(t, sent, d.Text(db, "SELECT message_id::text FROM messaging_outbox"))
	require.NoError(t, p.send("a", nudge{}))
	require.Len(t, keys, 4)
	assert.Equal(t, keys[1], keys[2])
	assert.Len(t, slices.Compact(keys), 3, "different calls have different keys")
}

func TestFieldThatWouldBeLostIsRefusedByName(t *testing.T) {
	p := newDesk(t).serve("purse", doNothing, []workflow.Rule{
		workflow.On(func(w *purseRun, _ nudge) { w.Data.amount = 5 }),
		workflow.On(func(w *purseRun, m hidden) { w.Data.Nudges = m.amount }),
	})
	require.NoError(t, p.send("a", opened{}))
	assert.ErrorContains(t, p.send("a", nudge{}), "the field amount")
	assert.ErrorContains(t, p.send("a", hidden{amount: 5}), "the field amount")
}

func TestSecondKindOfStartIsNotTakenForARepeat(t *testing.T) {
	p := newDesk(t).serve("purse", doNothing, nil)
	require.NoError(t, p.send("a", opened{}))
	assert.NoError(t, p.send("a", opened{}))
	assert.True(t, web.HasStatus(p.send("a", joined{}), http.StatusConflict))
}

func TestStepThatWouldReplaceItsOwnTimerOrReviewFails(t *testing.T) {
	p := newDesk(t).serve("purse", doNothing, []workflow.Rule{
		workflow.On(func(w *purseRun, _ nudge) {
			for who := range 3 {
				w.SetTimer(nudge{Who: who}, time.Hour)
			}
		}),
		workflow.On(func(w *purseRun, _ note) { w.NeedsReview("One.", nudge{}); w.NeedsReview("Two.", nudge{}) }),
	})
	require.NoError(t, p.send("a", opened{}))
	assert.ErrorContains(t, p.send("a", nudge{}), "sets the timer nudge twice")
	assert.ErrorContains(t, p.send("a", note{}), "two reviews")
}

func TestKindsThatShareACallEachGetTheirAnswer(t *testing.T) {
	d, caller := newDesk(t), answering(func(jobs.Attempt[ask]) error { return nil })
	var both []purses
	require.NotPanics(t, func() {
		both = []purses{d.serve("one", callOnce, countAnswers(), caller), d.serve("two", callOnce, countAnswers(), caller)}
	})
	for _, p := range both {
		require.NoError(t, p.send("a", opened{}))
		assert.Equal(t, 1, p.get("a").Data.Nudges)
	}
}

func TestCallThatNothingCarriesOutIsRefused(t *testing.T) {
	assert.ErrorContains(t, newDesk(t).serve("purse", callOnce, countAnswers()).send("a", opened{}), "no Caller for the call ask")
}

func TestSignalToAWorkflowThatHasNotStartedIsNotFound(t *testing.T) {
	p := newDesk(t).serve("purse", doNothing, []workflow.Rule{workflow.On(func(w *purseRun, _ nudge) { w.Data.Nudges++ })})
	assert.True(t, web.HasStatus(p.send("a", nudge{}), http.StatusNotFound))
	require.NoError(t, p.send("a", opened{}))
	assert.Zero(t, p.get("a").Data.Nudges)
}

func TestDiscardingACallThatWasPutOffTellsItsWorkflow(t *testing.T) {
	d := newDesk(t)
	gaveUp := workflow.On(func(w *purseRun, _ workflow.GaveUp[ask]) { w.Data.Nudges++ })
	p := d.serve("purse", callOnce, []workflow.Rule{gaveUp}, answering(func(jobs.Attempt[ask]) error { return jobs.NotBefore(time.Hour, nil) }))
	require.NoError(t, p.send("a", opened{}))
	_, err := web.Exchange[any](t.Context(), d.admin, http.MethodPost, "/jobs/stuck/"+d.Text(db, "SELECT id::text FROM messaging_jobs")+"/discard", nil)
	require.NoError(t, err)
	assert.Equal(t, 1, p.get("a").Data.Nudges)
}

func TestPanicInATimersRuleIsLoggedAsAnError(t *testing.T) {
	d := newDesk(t)
	p := d.serve("purse", func(w *purseRun) { w.SetTimer(nudge{}, 0) }, []workflow.Rule{workflow.On(func(*purseRun, nudge) { panic("Ann") })})
	require.NoError(t, p.send("a", opened{}))
	assert.Regexp(t, "level=ERROR.*aggregate_id=a message=nudge", d.logs.String())
	assert.NotContains(t, d.logs.String(), "Ann")
}

func TestEventThatWaitsLongForAStartNeedsAPerson(t *testing.T) {
	s := newSystem(t)
	r := start(s, counting(workflow.KeepFor(time.Second)))
	r.publish("never", "m1")
	s.AwaitInt(1, db, "SELECT count(*) FROM messaging_workflows WHERE steps > 0")
	require.Zero(t, s.Int(db, "SELECT count(finished_at) FROM messaging_workflows"), "so it is not pruned")
	s.AwaitInt(1, db, "SELECT count(*) FROM messaging_workflows WHERE review LIKE 'invoice.paid has waited long%'")
	require.NoError(t, r.act("never", "drop-message", nil))
	assert.Equal(t, 1, s.Int(db, "SELECT count(finished_at) FROM messaging_workflows WHERE review = ''"))
}

type bulky struct {
	Invoice
	Text string
}

func (bulky) EventType() string { return "invoice.bulky" }

func TestLargeEventsBeforeTheStartAreRefusedPastTheLimit(t *testing.T) {
	s := newSystem(t)
	start(s, counting(workflow.Always(workflow.Ignore(bulky{}))))
	for n := range 10 {
		s.Publish("", "q", testkit.Message(fmt.Sprint(n), bulky{Invoice{"a"}, strings.Repeat("x", 500_000)}))
	}
	s.AwaitInt(10, db, "SELECT count(*) FROM messaging_inbox")
	assert.Equal(t, 2, s.Int(db, "SELECT count(*) FROM messaging_inbox WHERE last_error LIKE '%over 4194304 bytes%'"))
}

func TestErasureLeavesAReviewItsOwnWords(t *testing.T) {
	d := newDesk(t)
	p := d.serve("purse", func(w *purseRun) { w.Data.Name, w.Data.Nudges = "Ann Smith", 1530 }, []workflow.Rule{
		workflow.On(func(w *purseRun, m note) {
			w.NeedsReview(fmt.Sprintf("ANN is still owed %d GBP: %s", w.Data.Nudges, m.Text), note{})
		}),
	})
	require.NoError(t, cmp.Or(p.send("a", opened{}), p.send("a", note{"no such account at 12 Mill Lane"})))
	request := adminapi.Erase{Subject: "ann@example.com", Holdings: adminapi.Holdings{AggregateIDs: []string{"a"}, Fields: []string{"name"}}}
	_, err := web.Post[any](t.Context(), d.admin, "/messaging/erasure", request)
	require.NoError(t, err)
	assert.Equal(t, "[erased] is still owed 1530 GBP: [erased]", p.get("a").Review)
	assert.NotRegexp(t, "(?i)ann|mill", d.Text(db, "SELECT review || convert_from(instance, 'UTF8') FROM messaging_workflows"))
}
