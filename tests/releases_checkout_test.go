//go:build releases

package tests

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/chaos"
	"example.com/orderflow/dev/testkit"
)

func TestLatestReleasesCheckoutsInEveryStateAreFinishedByTodays(t *testing.T) {
	u := &upgrade{System: newSystem(t, quorum)}
	u.Programs = withExample("checkout")
	s := &shop{System: u.System, till: chaos.NewTill()}
	u.Up("order", "provider")
	orders := "ORDER_URL=" + u.Service("order").URL
	checkout, inventory, payment := u.startReleased("checkout", orders), u.startReleased("inventory"), u.startReleased("payment")
	require.Equal(t, 200, testkit.Do(t, "PUT", inventory.URL+"/stock/85123A", `{"on_hand": 1000}`).Status)
	reach := func(id, want string) string {
		u.AwaitInt(1, "checkout", "SELECT count(*) FROM checkouts WHERE order_id = $1 AND state || ' ' || (machine ->> 'phase') = $2", id, want)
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
	u.Exec("checkout", "UPDATE messaging_jobs SET due_at = now() WHERE kind = 'expire' AND key = $1", closing)
	reach(closing, "running undoing")
	inventory.Stop()
	reserving, expiring := reach(s.place(), "running reserving"), reach(s.place(), "running reserving")
	undoing := cancel(toUndo, "running undoing")
	checkout.Stop()
	steps := u.Int("checkout", `SELECT count(*) FROM checkouts, regexp_matches(machine::text, '"what":', 'g')`)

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
	testkit.Await(t, "the till's problems", "[order "+byHand+" is cancelled, and its charge was kept]", func() string { return fmt.Sprint(s.takings().Problems) })
	u.AwaitInt(1, "payment", "SELECT count(*) FROM payments WHERE settled AND order_id = $1", byHand)
	assert.Equal(t, 5*6, u.Int("inventory", "SELECT reserved FROM stock"))
}
