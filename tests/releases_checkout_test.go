//go:build releases

package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/chaos"
	"example.com/orderflow/dev/testkit"
)

func TestReleasedCheckoutsInEveryStateAreFinishedByTodays(t *testing.T) {
	standing := `SELECT count(*) FROM messaging_workflows WHERE id = $1
		AND CASE WHEN review <> '' THEN 'review' WHEN state IN ('completed', 'failed') THEN state ELSE 'running' END || ' ' || state = $2`
	history := "SELECT count(*) FROM messaging_workflow_steps"
	switch format() {
	case 1:
		t.Skip("that release had no checkout")
	case 2:
		standing = "SELECT count(*) FROM checkouts WHERE order_id = $1 AND state || ' ' || (machine ->> 'phase') = $2"
		history = `SELECT count(*) FROM checkouts, regexp_matches(machine::text, '"what":', 'g')`
	}
	u := &upgrade{System: newSystem(t, quorum)}
	u.Programs = withExample("checkout")
	s := &shop{System: u.System, books: chaos.NewBooks()}
	u.Up("order", "provider")
	orders := "ORDER_URL=" + u.Service("order").URL
	checkout, inventory, payment := u.startReleased("checkout", orders), u.startReleased("inventory"), u.startReleased("payment")
	require.Equal(t, 200, testkit.Do(t, "PUT", inventory.URL+"/stock/85123A", `{"on_hand": 1000}`).Status)
	reach := func(id, want string) string {
		u.AwaitInt(1, "checkout", standing, id, want)
		return id
	}
	paid := func() string { return reach(s.place(), "completed completed") }
	cancel := func(id, want string) string {
		change(u.System, id, "cancel")
		return reach(id, want)
	}

	completed, cancelledLater, toUndo := paid(), paid(), paid()
	failed := cancel(paid(), "failed failed")
	s.faults(`{"refuse_refunds":1}`)
	refused := cancel(paid(), "review undoing")
	byHand := cancel(paid(), "review undoing")
	require.Equal(t, 200, testkit.Do(t, "POST", checkout.URL+"/checkouts/"+byHand+"/settle", `{"note": "a\u0000b"}`).Status)
	s.faults(`{}`)

	u.startReleased("checkout", "ORDER_URL=http://127.0.0.1:1")
	unanswered := reach(s.place(), "running paying")
	u.AwaitInt(1, "checkout", "SELECT count(*) FROM messaging_jobs WHERE kind = 'pay-order' AND state = 'paused'")
	u.Exec("checkout", "UPDATE messaging_jobs SET first_due_at = now() - interval '13 hours', due_at = now() WHERE kind = 'pay-order' AND ended_at IS NULL")
	reach(unanswered, "review paying")
	paying := reach(s.place(), "running paying")

	payment.Stop()
	charging, closing := reach(s.place(), "running charging"), reach(s.place(), "running charging")
	u.Exec("checkout", "UPDATE messaging_jobs SET due_at = now() WHERE kind IN ('expire', 'workflow-timer') AND $1 IN (key, aggregate_id)", closing)
	reach(closing, map[int]string{2: "running undoing", 3: "running paying"}[format()])
	inventory.Stop()
	reserving, expiring := reach(s.place(), "running reserving"), reach(s.place(), "running reserving")
	undoing := cancel(toUndo, "running undoing")
	checkout.Stop()
	steps := u.Int("checkout", history)

	u.Up("checkout")
	assert.GreaterOrEqual(t, u.Int("checkout", "SELECT count(*) FROM messaging_workflow_steps"), steps)
	u.Exec("checkout", "UPDATE messaging_jobs SET due_at = now() WHERE kind = 'workflow-timer' AND aggregate_id = $1", expiring)
	s.await(expiring, "running timed_out")
	s.await(unanswered, "review")
	s.await(refused, "review cancelled")
	watchOnly(u.System, "checkout")
	u.Up("inventory", "payment", "ops")
	for _, id := range []string{unanswered, refused} {
		ctl(u.System, "workflows", "act", "checkout", id, "try-again", "--reason", "it is back")
	}
	change(u.System, cancelledLater, "cancel")

	for want, ids := range map[string][]string{
		"completed":        {completed, unanswered, paying, charging, reserving},
		"failed cancelled": {failed, byHand, refused, undoing, cancelledLater},
		"failed timed_out": {closing, expiring},
	} {
		for _, id := range ids {
			s.await(id, want)
		}
	}
	testkit.Await(t, "the books's problems", "[order "+byHand+" is cancelled, and its charge was kept]", func() string { return fmt.Sprint(s.takings().Problems) })
	u.AwaitInt(1, "payment", "SELECT count(*) FROM payments WHERE settled AND order_id = $1", byHand)
	assert.Equal(t, 5*6, u.Int("inventory", "SELECT reserved FROM stock"))
}

func TestReleasedSchedulesTimersAndWebhooksAreFinishedByTodays(t *testing.T) {
	if format() < 3 {
		t.Skip("that release had no billing")
	}
	u := &upgrade{System: newSystem(t, "BILLING_SCHEDULE=@every 1s", "DUNNING_WAITS=1h", "WEBHOOK_RATE=1")}
	u.Programs = withExample("billing")
	u.Prepare("provider", 0, "MERCHANT_URL=")
	u.Up("provider")
	var isBack atomic.Bool
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !isBack.Load() {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(endpoint.Close)
	provider, old := &shop{System: u.System}, u.startReleased("billing")
	provider.faults(`{"decline": 1}`)
	body := fmt.Sprintf(`{"tenant": "acme", "amount": 1, "currency": "GBP", "webhook_url": %q}`, endpoint.URL)
	require.Equal(t, http.StatusCreated, testkit.Do(t, "POST", old.URL+"/subscriptions", body).Status)
	u.AwaitInt(1, "billing", "SELECT (count(*) >= 3)::int FROM messaging_workflows WHERE state = 'waiting'")
	old.Kill()

	provider.faults(`{}`)
	isBack.Store(true)
	u.Exec("billing", "UPDATE messaging_jobs SET due_at = now() WHERE kind = 'workflow-timer' OR state = 'running'")
	u.Exec("billing", "CREATE TABLE at_upgrade AS SELECT id FROM messaging_jobs")
	u.Prepare("billing", 0, "WEBHOOK_RATE=100")
	u.Up("billing")
	u.AwaitInt(0, "billing", "SELECT count(*) FROM messaging_jobs JOIN at_upgrade USING (id) WHERE ended_at IS NULL")
	u.AwaitInt(1, "billing", "SELECT (count(*) >= 6)::int FROM invoices WHERE status = 'paid'")
	u.AwaitInt(0, "billing", "SELECT count(*) FROM messaging_workflows WHERE state = 'waiting' OR review <> ''")
	const missedSeconds = `SELECT (extract(epoch FROM max(period) - min(period)) + 1 - count(*))::int FROM invoices
		WHERE period > (SELECT since FROM subscriptions)`
	assert.Zero(t, u.Int("billing", missedSeconds))
}
