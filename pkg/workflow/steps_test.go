package workflow_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow"
)

func TestEachStepHappensOnceAndAloneAcrossReplicas(t *testing.T) {
	s := newSystem(t)
	replicas := []*replica{start(s, counting()), start(s, counting())}
	var sending sync.WaitGroup
	for i := range 20 {
		sending.Go(func() { assert.NoError(t, replicas[i%2].signal("a", Do{}, workflow.HoldUntilStart())) })
		if i == 10 {
			sending.Go(func() { assert.NoError(t, replicas[0].signal("a", InvoiceIssued{})) })
		}
	}
	for i := range 20 {
		replicas[0].publish("a", fmt.Sprint("count", i/2))
	}
	sending.Wait()
	s.AwaitInt(10, db, "SELECT sum(duplicates) FROM messaging_inbox")
	for i := range 20 {
		sending.Go(func() { assert.NoError(t, replicas[i%2].signal("a", Do{})) })
	}
	sending.Wait()
	assert.Equal(t, 50, replicas[0].get("a").Data.Count)

	rolledBack := replicas[0].bus.InTx(t.Context(), func(tx messaging.Tx) error {
		return cmp.Or(replicas[0].counts.Signal(t.Context(), tx, "a", Do{"timer"}), assert.AnError)
	})
	require.ErrorIs(t, rolledBack, assert.AnError)
	assert.Equal(t, []int{50, 0}, []int{replicas[0].get("a").Data.Count, s.Int(db, "SELECT count(*) FROM messaging_jobs WHERE ended_at IS NULL")})
}

func TestStepThatWasWorkedOutFromAnOldRowRunsAgain(t *testing.T) {
	r := start(newSystem(t), counting())
	r.begin("a", "timer")
	require.NoError(t, r.bus.InTx(t.Context(), func(tx messaging.Tx) error {
		err := r.counts.Signal(t.Context(), tx, "a", Do{})
		r.Exec(db, "UPDATE messaging_jobs SET due_at = now()")
		r.AwaitInt(1, db, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
		return err
	}))
	r.awaitCount("a", 102)
	assert.Len(t, r.get("a").History, 4)
}

func TestStepsThatShareACommitAreEachSaved(t *testing.T) {
	type dayPassed struct{}
	r := start(newSystem(t), workflow.Define[counted]("count",
		workflow.StartOn(func(w *tally, _ InvoiceIssued) {
			w.Data.Email = w.ID
			w.SetTimer(weekPassed{}, week)
			if strings.HasPrefix(w.ID, "two") {
				w.SetTimer(dayPassed{}, week)
			}
			w.GoTo(owing)
		}, owing),
		workflow.In(owing,
			workflow.On(func(w *tally, _ weekPassed) { w.Data.Count += 100 }),
			workflow.On(func(w *tally, _ dayPassed) { w.Data.Count++ }),
			workflow.On(func(w *tally, _ writeOff) { w.GoTo(writtenOff) }, writtenOff),
		),
		workflow.Final(writtenOff),
	))
	const workflows = 12
	// With two timers, both steps of a workflow are worked out from the same row.
	for timers, count := range map[string]int{"one": 100, "two": 101} {
		for i := range workflows {
			r.begin(fmt.Sprint(timers, i))
		}
		r.Exec(db, "UPDATE messaging_jobs SET due_at = now()")
		r.AwaitInt(0, db, "SELECT count(*) FROM messaging_jobs WHERE state <> 'done'")
		for i := range workflows {
			id := fmt.Sprint(timers, i)
			assert.Equal(t, counted{Count: count, Email: id}, r.get(id).Data)
			assert.Len(t, r.get(id).History, 2+count%100)
		}
	}
	commits := r.Int(db, "SELECT count(DISTINCT xmin::text) FROM messaging_workflows WHERE id LIKE 'one%'")
	assert.Less(t, commits, workflows, "no commit was shared")
}

func TestRuleThatFailsChangesNothingAndHoldsUpNoOther(t *testing.T) {
	r := start(newSystem(t), counting())
	for what, cause := range map[string]string{"panic": "a bug", "stray": "does not list", "grow": "the limit is 4194304", "refuse": "Not now."} {
		r.begin(what)
		assert.ErrorContains(t, r.signal(what, Do{what}), cause, "a caller is told")
		assert.Empty(t, r.get(what).Review)

		r.publish(what, what)
		r.awaitReview(what, cause)
		assert.Zero(t, r.get(what).Data.Count)
		require.NoError(t, r.signal(what, Do{}))
	}
	assert.Zero(t, r.Int(db, "SELECT count(*) FROM messaging_outbox"))
	assert.NotContains(t, r.Text(db, "SELECT convert_from(instance, 'UTF8') FROM messaging_workflows WHERE id = 'panic'"), "timers")
	require.NoError(t, testutil.GatherAndCompare(r.metrics, strings.NewReader(`# HELP workflow_in_review Workflows that wait for a person.
# TYPE workflow_in_review gauge
workflow_in_review{kind="count"} 4
`), "workflow_in_review"))

	require.NoError(t, r.act("stray", "drop-message", nil))
	assert.Empty(t, r.get("stray").Review)
	r.stop()
	mended := start(r.System, counting().Replacing(owing, workflow.On(func(w *tally, _ InvoicePaid) { w.Data.Count += 10 })))
	require.NoError(t, mended.act("panic", "deliver-again", nil))
	assert.Equal(t, []any{11, ""}, []any{mended.get("panic").Data.Count, mended.get("panic").Review})
}

func TestTimerThatWasStoppedOrSetAgainNeverArrives(t *testing.T) {
	r := start(newSystem(t), counting())
	r.begin("stopped", "timer")
	r.begin("again", "timer")
	r.Exec(db, "UPDATE messaging_jobs SET acted = true") // as if they had started, so that they cannot be cancelled
	require.NoError(t, errors.Join(r.signal("stopped", Do{"stop"}), r.signal("again", Do{"timer"})))
	r.Exec(db, "UPDATE messaging_jobs SET due_at = now()")
	r.AwaitInt(3, db, "SELECT count(*) FROM messaging_jobs WHERE state = 'done'")
	assert.Equal(t, []int{2, 102}, []int{r.get("stopped").Data.Count, r.get("again").Data.Count})
	assert.Empty(t, r.get("stopped").Review+r.get("again").Review)
}

func TestRetryOfACallThatWasGivenUpOnNeitherEndsNorReopensItsReview(t *testing.T) {
	r := start(newSystem(t), counting())
	r.begin("a", "call")
	r.awaitReview("a", "no line")
	r.mayAnswer.Store(true)
	r.Exec(db, "UPDATE messaging_jobs SET state = 'waiting', due_at = now()")
	r.AwaitInt(1, db, "SELECT count(*) FROM messaging_jobs WHERE state = 'done'")
	assert.Equal(t, []any{int32(1), "no line"}, []any{r.asked.Load(), r.get("a").Review})

	require.NoError(t, r.signal("a", Do{"call"}))
	r.awaitCount("a", 1002)
}

func TestActionMustBeOnOfferAndFilledIn(t *testing.T) {
	r := start(newSystem(t), counting())
	approved := map[string]string{"approved_by": "finance"}
	assert.True(t, web.HasStatus(r.act("a", "write-off", approved), http.StatusNotFound))
	r.begin("a")
	assert.EqualError(t, r.act("a", "write-off", approved), "It is not in review.")
	require.NoError(t, r.signal("a", Do{"review"}))
	assert.ErrorContains(t, r.act("a", "week-passed", nil), "offers write-off")
	assert.ErrorContains(t, r.act("a", "write-off", nil), "needs the field approved_by")
	assert.ErrorContains(t, r.act("a", "write-off", map[string]string{"approved": "x"}), `no field "approved"`)

	require.NoError(t, r.act("a", "write-off", approved))
	assert.Equal(t, "write-off approved_by=finance by ada (why): went to written_off", r.get("a").History[2].What)
	r.publish("a", "late")
	r.awaitReview("a", "The state written_off has no rule for invoice.paid.")
}

func TestStateThatAProgramCannotRunIsLeftWholeAndItsMessagesWait(t *testing.T) {
	s := newSystem(t)
	old := start(s, counting())
	old.begin("upgraded", "count")
	old.stop()
	doubling := workflow.Version(2, func(_ int, data []byte) ([]byte, error) {
		return bytes.Replace(data, []byte(":1"), []byte(":50"), 1), nil
	})
	newer := start(s, counting(doubling))
	newer.begin("upgraded", "timer")
	newer.begin("damaged")
	newer.stop()
	s.Exec(db, `UPDATE messaging_workflows SET instance = '{"state": "owing", "version": 1, "data": {"unknown": 1}}' WHERE id = 'damaged'`)
	const stored = "SELECT string_agg(instance::text, '' ORDER BY id) FROM messaging_workflows"
	before := s.Text(db, stored)

	old = start(s, counting())
	old.publish("upgraded", "count1")
	old.publish("damaged", "count2")
	s.Exec(db, "UPDATE messaging_jobs SET due_at = now()")
	s.AwaitInt(1, db, "SELECT count(*) FROM messaging_workflows WHERE review LIKE '%has version 2%' AND json_array_length(convert_from(waiting, 'UTF8')::json) = 2")
	s.AwaitInt(1, db, "SELECT count(*) FROM messaging_workflows WHERE review LIKE '%unknown field%'")
	assert.True(t, web.HasStatus(old.signal("upgraded", Do{}), http.StatusServiceUnavailable))
	assert.Equal(t, before, s.Text(db, stored))
	old.stop()

	newer = start(s, counting(doubling))
	newer.awaitCount("upgraded", 152)
	assert.Zero(t, s.Int(db, "SELECT count(*) FROM messaging_workflows WHERE id = 'upgraded' AND review <> ''"))
}

func TestFullWorkflowRefusesClearlyAndAnOperatorCanStillAct(t *testing.T) {
	r := start(newSystem(t), counting())
	r.begin("long", "review")
	r.Exec(db, "UPDATE messaging_workflows SET steps = 10000")
	assert.ErrorContains(t, r.signal("long", Do{}), "limit of 10000 steps")
	r.publish("long", "count1")
	r.awaitReview("long", "limit of 10000 steps")
	require.NoError(t, r.act("long", "deliver-again", nil))
	assert.Equal(t, 2, r.get("long").Data.Count)
	require.NoError(t, r.act("long", "write-off", map[string]string{"approved_by": "finance"}))

	require.NoError(t, r.bus.InTx(t.Context(), func(tx messaging.Tx) (err error) {
		for range 100 {
			err = cmp.Or(err, r.counts.Signal(t.Context(), tx, "early", Do{}, workflow.HoldUntilStart()))
		}
		return err
	}))
	assert.ErrorContains(t, r.signal("early", Do{}, workflow.HoldUntilStart()), "100 messages are already waiting")
	r.begin("early")
	assert.Equal(t, 100, r.get("early").Data.Count)
}

func TestErasureAndPruningReachWorkflows(t *testing.T) {
	r := start(newSystem(t), counting())
	r.begin("running", "review")
	r.begin("finished", "review")
	require.NoError(t, r.act("finished", "write-off", map[string]string{"approved_by": "finance"}))
	erase := adminapi.Erase{Subject: "ada@example.com", Holdings: adminapi.Holdings{AggregateIDs: []string{"running"}, Fields: []string{"email", "state", "name"}}}
	_, err := web.Post[adminapi.Erased](t.Context(), r.admin, "/messaging/erasure", erase)
	require.NoError(t, err)
	assert.Equal(t, counted{Count: 1, Email: messaging.Erased}, r.get("running").Data)
	assert.NotContains(t, fmt.Sprint(r.get("running")), "ada@")
	assert.Equal(t, []any{owing, "do: [erased]"}, []any{r.get("running").State, r.get("running").History[1].What})
	assert.Contains(t, fmt.Sprint(r.get("finished")), "ada@")

	r.stop()
	r.Exec(db, "UPDATE messaging_workflows SET updated_at = '2000-01-01', finished_at = finished_at - interval '31 days'")
	start(r.System, counting())
	r.AwaitInt(1, db, "SELECT count(DISTINCT id) FROM messaging_workflow_steps")
	assert.Equal(t, "running", r.Text(db, "SELECT string_agg(id, ' ') FROM messaging_workflows"))
}
