package tests

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
)

func TestOperatorSettlesARefusedRefundEachWayThatItsReviewOffers(t *testing.T) {
	s := openShop(t)
	watchOnly(s.System, "order", "checkout", "payment")
	s.Up("ops")
	byHand, again := s.place(), s.place()
	s.await(byHand, "completed")
	s.await(again, "completed")
	assert.Regexp(t, `(?s)order.created: sent inventory.reserve.*charge.taken.*order-paid: went to completed.*: Paid\.`,
		ctl(s.System, "workflows", "show", "checkout", byHand))
	paid := ctlJSON[opsapi.Trace](s.System, "trace", byHand)
	assert.Regexp(t, "^Paid", paid.Verdict.Text)
	s.faults(`{"refuse_refunds":1}`)
	for _, id := range []string{byHand, again} {
		change(s.System, id, "cancel")
		s.await(id, "review cancelled")
	}

	ops := s.Service("ops").URL
	first := ordertest.Get[opsapi.WorkflowList](t, ops+"/api/workflows?review=true&limit=1", asAdmin)
	assert.Contains(t, first.Items[0].Review, "The customer is still charged 15.30 GBP: the provider refused the refund")
	assert.Regexp(t, `\ncheckout +`+byHand+` +undoing .* 15.30 GBP[^\n]*\n$`, ctl(s.System, "workflows", "list", "--review", "--cursor", *first.NextCursor))
	assert.Len(t, ordertest.Get[adminapi.WorkflowDetail](t, ops+"/api/workflows/show?kind=checkout&id="+again, asAdmin).Actions, 2)
	assert.Regexp(t, "^Needs review: The customer is still charged 15.30 GBP", ctl(s.System, "trace", byHand))
	assert.Regexp(t, `still charged 15.30 GBP.*knows the charge as \w+`, awaitConcern(s.System, "review").What)
	assert.Equal(t, "review review", aboutWork(s.System), "each refused refund is one item")
	assert.Contains(t, ctl(s.System, "workflows", "show", "checkout", byHand), "First refund the charge at the provider")
	assert.Contains(t, testkit.Do(t, "GET", ops+"/workflows?review=true", "", asAdmin).Body, "15.30 GBP")
	assert.Contains(t, testkit.Do(t, "GET", ops+"/workflows/show?kind=checkout&id="+byHand, "", asAdmin).Body, `name="field.reference"`)

	// A new key gets through where the old one would only repeat the refusal.
	s.faults(`{}`)
	previewed := submit(t, ops+"/workflows/act", "kind=checkout&action=try-again&id="+again)
	submit(t, ops+confirmPath(previewed), "reason=mended")
	s.await(again, "failed cancelled")

	act := []string{"workflows", "act", "checkout", byHand, "refunded-by-hand", "--reason", "bank transfer"}
	assert.Contains(t, ctlFails(s.System, act...), "needs the field reference")
	ctl(s.System, append(act, "--set", "reference=R;1")...)
	s.await(byHand, "failed cancelled")
	assert.Regexp(t, "^Cancelled: stock released, 15.30 GBP charged and refunded", ctl(s.System, "trace", byHand))
	assert.Regexp(t, `admin +act +`+byHand+` +checkout refunded-by-hand reference=R;1: bank transfer`, ctl(s.System, "audit", "--action", "act"))

	// Nothing is left that could move more money, or ask for a person.
	s.AwaitInt(1, "payment", "SELECT count(*) FROM payments WHERE settled")
	testkit.Await(t, "what needs a person", "", func() string { return aboutWork(s.System) })
	s.AwaitInt(0, "payment", "SELECT count(*) FROM messaging_jobs WHERE state <> 'done'")
	require.Equal(t, 1, s.takings().Refunds)
	assert.Equal(t, 2, s.Int("payment", "SELECT count(*) FROM messaging_outbox WHERE type = 'charge.unsettled'"))
}

func TestSettlingAReviewEndsTheJobThatWasGivenUp(t *testing.T) {
	s := openShop(t)
	watchOnly(s.System, "order", "checkout", "payment")
	s.Up("ops")
	id := s.place()
	s.await(id, "completed")
	s.onRequest(func(*http.Request) { panic(http.ErrAbortHandler) })
	change(s.System, id, "cancel")
	s.AwaitInt(1, "payment", "SELECT count(*) FROM messaging_jobs WHERE kind = 'refund' AND unknown")
	s.Exec("payment", "UPDATE messaging_jobs SET first_due_at = now() - interval '30 days', due_at = now() WHERE kind = 'refund'")
	s.await(id, "review cancelled")

	ctl(s.System, "workflows", "act", "checkout", id, "refunded-by-hand", "--set", "reference=R1", "--reason", "bank transfer")

	testkit.Await(t, "what needs a person", "", func() string { return aboutWork(s.System) })
	assert.Regexp(t, "(?s)^Cancelled: [^\n]*charged and refunded.*payment: skipped: refunded by hand", ctl(s.System, "trace", id))
}

func TestCancellingDuringAChargeIsPreviewedTrulyAndItsVerdictNamesTheMoney(t *testing.T) {
	s := openShop(t)
	watchOnly(s.System, "order", "checkout", "payment")
	s.Up("ops")
	arrived, release := s.holdCharges()
	id := s.place()
	<-arrived

	timer := ctlJSON[opsapi.JobList](s.System, "jobs", "--kind", "workflow-timer").Items[0]
	preview := ctlJSON[opsapi.Operation](s.System, "jobs", "cancel", timer.ID, "--dry-run")
	assert.Equal(t, map[string]int{opsapi.Refused: 1}, preview.Counts)
	assert.Contains(t, preview.Items[0].Note, "its workflow waits for this timer")

	change(s.System, id, "cancel")
	s.AwaitInt(1, "payment", "SELECT count(*) FROM payments WHERE refund_wanted")
	release()
	s.await(id, "failed cancelled")
	assert.Regexp(t, "^Cancelled: stock released, 15.30 GBP charged and refunded", ctl(s.System, "trace", id))
}
