package main

import (
	"fmt"
	"time"

	"example.com/orderflow/examples/checkout/cards"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow"
)

// These are the rules for collecting one invoice. A declined card is tried again after each of the waits, and then the tenant is suspended.

const (
	charging  workflow.State = "charging"
	waiting   workflow.State = "waiting"
	suspended workflow.State = "suspended"
	paid      workflow.State = "paid"
)

type run = workflow.Run[debt]

type debt struct {
	Invoice  invoice `json:"invoice"`
	Declines int     `json:"declines"`
	ChargeID string  `json:"charge_id,omitempty"`
}

// charge is the call to the provider.
type charge struct {
	cards.Charge
	Asked time.Time `json:"asked"`
}

func (charge) JobKind() string       { return "charge" }
func (c charge) AggregateID() string { return c.OrderID }

type (
	raised struct{ Invoice invoice }
	// collected comes both as the answer to a charge and from the provider's webhook, in either order.
	collected struct{ ChargeID string }
	declined  struct{ Why string }
	retryDue  struct{}
	retryNow  struct{}
	// An operator sends these two.
	notCharged     struct{}
	refundedByHand struct{}
)

func dunning(waits []time.Duration) workflow.Definition[debt] {
	waitOrSuspend := func(w *run) {
		if w.Data.Declines >= len(waits) {
			w.Send(invoiceOverdue{w.Data.Invoice})
			w.GoTo(suspended)
			return
		}
		w.Send(paymentFailed{w.Data.Invoice})
		w.SetTimer(retryDue{}, waits[w.Data.Declines])
		w.Data.Declines++
		w.GoTo(waiting)
	}
	chargeAgain := workflow.On(func(w *run, _ retryNow) { chargeTheCard(w) }, charging)
	return workflow.Define[debt]("dunning",
		workflow.StartOn(func(w *run, e raised) { w.Data.Invoice = e.Invoice; chargeTheCard(w) }, charging),
		workflow.In(charging,
			workflow.On(func(w *run, e declined) { w.Note(e.Why); waitOrSuspend(w) }, waiting, suspended),
			workflow.On(askAPerson),
			workflow.On(func(w *run, _ notCharged) { waitOrSuspend(w) }, waiting, suspended),
		),
		workflow.In(waiting, chargeAgain, workflow.On(func(w *run, _ retryDue) { chargeTheCard(w) }, charging)),
		workflow.Final(suspended, chargeAgain),
		workflow.Final(paid, workflow.On(noticeASecondCharge), workflow.Ignore(declined{}, workflow.GaveUp[charge]{}, refundedByHand{})),
		workflow.Always(workflow.On(settle, paid)),
		workflow.KeepFor(messaging.Forever), // a suspended tenant may pay at any time
	)
}

func chargeTheCard(w *run) {
	w.StopTimer(retryDue{})
	w.Call(charge{Charge: cards.Charge{OrderID: w.ID, Amount: w.Data.Invoice.Amount, Currency: w.Data.Invoice.Currency}, Asked: w.Now})
	w.GoTo(charging)
}

// askAPerson does not charge again, since a charge under a new key could take the money twice.
func askAPerson(w *run, e workflow.GaveUp[charge]) {
	w.NeedsReview(fmt.Sprintf("The provider never said whether it charged %s: %s", w.Data.Invoice.Tenant, e.Cause), notCharged{})
}

func settle(w *run, e collected) {
	w.Data.ChargeID = e.ChargeID
	w.StopTimer(retryDue{})
	w.EndReview()
	w.Send(invoicePaid{w.Data.Invoice})
	w.GoTo(paid)
}

func noticeASecondCharge(w *run, e collected) {
	if e.ChargeID != w.Data.ChargeID {
		w.NeedsReview(fmt.Sprintf("The invoice was paid twice, by %s and by %s. Refund one.", w.Data.ChargeID, e.ChargeID), refundedByHand{})
	}
}
