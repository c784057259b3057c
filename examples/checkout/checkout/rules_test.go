package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/examples/checkout/orderapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/workflowtest"
)

func rules() workflow.Definition[checkout] { return define(15 * time.Minute) }

func TestCheckoutIsRightInEveryOrder(t *testing.T) {
	t.Parallel()
	workflowtest.Explore(t, model(rules()))
}

func TestExplorerFindsTheShortestRunThatBreaksEachBrokenRule(t *testing.T) {
	t.Parallel()
	for name, broken := range map[string]struct {
		state   workflow.State
		rule    workflow.Rule
		problem string
		// run has the first words of each step.
		run []string
	}{
		"no refund when a charge lands after expiry": {
			state: paying, problem: "money is kept only for a paid order",
			run: []string{
				"order.created arrives", "inventory.reserve is carried out", "stock.reserved arrives",
				"payment.charge is carried out", "The timer expired fires", "The call pay-order is made",
				"The answer order-not-paid arrives", "charge.taken arrives", "inventory.release is carried out",
				"stock.released arrives", "The call cancel-order is made", "order.updated arrives",
				"The answer order-closed arrives",
			},
			rule: workflow.On(func(w *run, e orderapi.OrderNotPaid) {
				if e.Reason == orderapi.TimedOut && !w.Data.ChargeTaken {
					w.Data.ChargeAsked, w.Data.Uncharged = false, true
				}
				undo(w, e.Reason)
			}, undoing),
		},
		"stock is released twice": {
			state: undoing, problem: "stock is released at most once",
			run: []string{
				"order.created arrives", "inventory.reserve is carried out", "Meanwhile the customer cancels",
				"order.updated arrives", "stock.reserved arrives", "inventory.release is carried out",
				"inventory.release is carried out",
			},
			rule: workflow.On(func(w *run, _ messages.StockReserved) {
				w.Send(messages.Release{ToInventory: messages.Inventory(w.ID)})
			}),
		},
		"a timeout charges again": {
			state: charging, problem: "never charged or refunded twice",
			run: []string{
				"order.created arrives", "inventory.reserve is carried out", "stock.reserved arrives",
				"payment.charge is carried out", "The timer expired fires", "payment.charge is carried out",
			},
			rule: workflow.On(func(w *run, _ expired) { w.Send(messages.Charge{ToPayment: messages.Payment(w.ID)}) }),
		},
		"a call that was given up on counts as not paid": {
			state: paying, problem: "a sold order has its money",
			run: []string{
				"order.created arrives", "inventory.reserve is carried out", "stock.reserved arrives",
				"payment.charge is carried out", "charge.taken arrives", "The call pay-order is made, but its answer is lost",
				"The call pay-order is given up on", "payment.refund is carried out",
			},
			rule: workflow.On(func(w *run, _ workflow.GaveUp[orderapi.Pay]) { undo(w, orderapi.TimedOut) }, undoing),
		},
		"a refused refund is ignored": {
			state: undoing, problem: "money is kept only for a paid order",
			run: []string{
				"order.created arrives", "inventory.reserve is carried out", "stock.reserved arrives",
				"payment.charge is carried out, and the provider never answers, and it has taken the money", "Meanwhile the customer cancels", "order.updated arrives",
				"charge.unsettled arrives", "inventory.release is carried out", "stock.released arrives",
				"payment.refund is carried out",
			},
			rule: workflow.Ignore(messages.ChargeUnsettled{}),
		},
		"the release is never noticed": {
			state: undoing, problem: "can never finish",
			run: []string{
				"order.created arrives", "Meanwhile the customer cancels", "order.updated arrives",
				"inventory.release is carried out", "stock.released arrives", "inventory.reserve is carried out",
			},
			rule: workflow.Ignore(messages.StockReleased{}),
		},
		"a decline leaves the timer running": {
			state: charging, problem: "review by surprise: The state undoing has no rule for expired",
			run: []string{
				"order.created arrives", "inventory.reserve is carried out", "stock.reserved arrives",
				"payment.charge is carried out, and the card is declined", "charge.declined arrives", "The timer expired fires",
			},
			rule: workflow.On(func(w *run, _ messages.ChargeDeclined) {
				undo(w, orderapi.Declined)
				w.SetTimer(expired{}, time.Minute)
			}, undoing),
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := workflowtest.Search(model(rules().Replacing(broken.state, broken.rule)))
			require.Contains(t, report.Problem, broken.problem, report)
			var run []string
			for _, step := range report.Steps {
				run = append(run, regexp.MustCompile(`\. |\.$|;`).Split(step, 2)[0])
			}
			assert.Equal(t, broken.run, run, report)
		})
	}
}

func paidCheckout(t *testing.T) *workflowtest.Script[checkout] {
	s := workflowtest.NewScript(t, rules(), orderID)
	s.Send(model(rules()).Start)
	s.Send(messages.StockReserved{})
	s.Send(messages.ChargeTaken{})
	s.Answer("pay-order", orderapi.OrderPaid{})
	s.ExpectState(completed)
	s.ExpectSent(
		messages.Reserve{ToInventory: messages.ToInventory{About: theOrder()}, Units: map[string]int64{}},
		messages.Charge{ToPayment: messages.ToPayment{About: theOrder()}, Amount: price, Currency: "GBP"})
	return s
}

func TestRefusedRefundNamesTheAmountAndStaysSettled(t *testing.T) {
	s, refused := paidCheckout(t), messages.ChargeUnsettled{Why: "the provider refused the refund", Refused: true}
	s.Send(events.OrderUpdated{Order: events.Order{Status: events.Cancelled}})
	s.Send(messages.StockReleased{})
	s.Send(refused)
	s.ExpectReview("The customer is still charged 59.97 GBP: the provider refused the refund")
	s.Act(refundedByHand{Reference: "R-1"})
	s.Send(refused)
	s.ExpectState(failed)
	s.ExpectReview("")
}

func TestStockShipsThoughTheShippedEventWasSkipped(t *testing.T) {
	s := paidCheckout(t)
	s.Send(events.OrderUpdated{Order: events.Order{Status: events.Delivered}})
	s.ExpectSent(messages.Ship{ToInventory: messages.ToInventory{About: theOrder()}})
}

func TestManualHasTodaysDiagram(t *testing.T) {
	page, err := os.ReadFile("../../../docs/workflows.md")
	require.NoError(t, err)
	assert.True(t, strings.Contains(string(page), "```mermaid\n"+rules().Diagram()+"```"), "put this in docs/workflows.md:\n%s", rules().Diagram())
}

func TestRestoredCheckoutRefundsAChargeThatItHadForgotten(t *testing.T) {
	s := workflowtest.NewScript(t, rules(), orderID)
	s.Send(model(rules()).Start)
	s.Send(events.OrderUpdated{Order: events.Order{Status: events.Cancelled}})
	s.Send(messages.StockReleased{})
	s.ExpectState(failed)
	s.Send(messages.ChargeTaken{})
	s.ExpectState(undoing)
	s.Send(messages.ChargeUndone{})
	s.ExpectState(failed)
}

func TestRestoredCheckoutNeverKeepsQuietAboutAnOrderThatItHadRefunded(t *testing.T) {
	s := workflowtest.NewScript(t, rules(), orderID)
	s.Send(model(rules()).Start)
	s.Send(messages.ChargeUndone{})
	s.Send(messages.ChargeTaken{})
	s.Send(messages.StockReserved{})
	s.ExpectCalled(orderapi.Pay{About: theOrder(), Basket: s.Data().Basket, PayKey: s.Data().PayKey, OnlyAsk: true})

	s = paidCheckout(t)
	s.Send(messages.ChargeUndone{})
	s.ExpectReview("its 59.97 GBP has been refunded")
}
