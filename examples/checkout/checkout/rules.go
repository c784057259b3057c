package main

import (
	"cmp"
	"fmt"
	"time"

	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/examples/checkout/orderapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow"
)

// These are the checkout's rules. docs/workflows.md has their diagram.
//
// A checkout reserves the stock, charges the card and pays the order. If any step fails, it undoes them all.
// Replies can come in any order, and after a restore from a backup they come again, so it notes each one whenever it comes.

const (
	reserving workflow.State = "reserving"
	charging  workflow.State = "charging"
	paying    workflow.State = "paying"
	completed workflow.State = "completed"
	undoing   workflow.State = "undoing"
	failed    workflow.State = "failed"
)

func define(timeout time.Duration) workflow.Definition[checkout] {
	begin := func(w *run, e events.OrderCreated) {
		w.Data.Basket, w.Data.PayKey = orderapi.BasketOf(e.Order), orderapi.PayKey(w.MessageID)
		w.Data.see(e.Order)
		w.Send(messages.Reserve{ToInventory: messages.Inventory(w.ID), Units: w.Data.Basket.Units})
		w.SetTimer(expired{}, timeout)
		w.GoTo(reserving)
	}
	return workflow.Define[checkout]("checkout",
		workflow.StartOn(begin, reserving),
		workflow.In(reserving,
			workflow.On(chargeTheCard, charging, paying, undoing),
			workflow.On(func(w *run, _ messages.StockRefused) { undo(w, orderapi.OutOfStock) }, undoing),
			workflow.On(stopIfTheOrderHasChanged, paying, undoing),
			workflow.On(func(w *run, _ expired) { askWhoPaid(w) }, paying),
		),
		workflow.In(charging,
			workflow.On(func(w *run, e messages.ChargeTaken) { noteCharge(w, e); pay(w) }, paying),
			workflow.On(func(w *run, e messages.ChargeDeclined) { noteDecline(w, e); undo(w, orderapi.Declined) }, undoing),
			workflow.On(func(w *run, e messages.ChargeUnsettled) { noteDoubt(w, e); undo(w, orderapi.TimedOut) }, undoing),
			workflow.On(func(w *run, _ messages.StockRefused) { undo(w, orderapi.OutOfStock) }, undoing),
			workflow.On(stopIfTheOrderHasChanged, paying, undoing),
			workflow.On(func(w *run, _ expired) { askWhoPaid(w) }, paying),
		),
		// An event cannot say who paid the order, so only the Order API's answer, or a person, ends this state.
		workflow.In(paying,
			workflow.On(func(w *run, _ orderapi.OrderPaid) { complete(w) }, completed, undoing),
			workflow.On(func(w *run, e orderapi.OrderNotPaid) { undo(w, e.Reason) }, undoing),
			workflow.On(askAPersonWhoPaid),
			workflow.On(func(w *run, _ tryAgain) { pay(w) }, paying),
			workflow.On(believeWhoPaid, completed, undoing),
		),
		workflow.Final(completed,
			workflow.On(followThePaidOrder, undoing),
			workflow.On(func(w *run, e messages.StockRefused) { noteShortage(w, e); reportLoss(w) }),
			workflow.On(func(w *run, e messages.StockReleased) { noteRelease(w, e); reportLoss(w) }),
			workflow.On(func(w *run, e messages.ChargeUndone) { noteRefund(w, e); reportLoss(w) }),
			workflow.On(func(w *run, _ putRight) { w.Data.ShortOf, w.Data.Released = "", false }),
		),
		workflow.In(undoing,
			workflow.On(func(w *run, e messages.StockReleased) { noteRelease(w, e); failIfUndone(w) }, failed),
			workflow.On(func(w *run, _ orderapi.OrderClosed) { w.Data.OrderClosed = true; failIfUndone(w) }, failed),
			workflow.On(func(w *run, e messages.ChargeUndone) { noteRefund(w, e); w.EndReview(); failIfUndone(w) }, failed),
			workflow.On(doubtTheRefund, undoing),
			workflow.On(refundALateCharge, undoing),
			workflow.On(func(w *run, _ refundedByHand) { settle(w, true) }, failed),
			workflow.On(func(w *run, _ nothingToRefund) { settle(w, false) }, failed),
			workflow.On(refundAgain),
			workflow.On(func(w *run, _ workflow.GaveUp[orderapi.Cancel]) { w.Call(orderapi.CancelOf(w.ID)) }),
		),
		workflow.Final(failed, workflow.On(doubtTheRefund, undoing), workflow.On(refundALateCharge, undoing)),
		workflow.Always(
			workflow.On(func(w *run, e events.OrderUpdated) { w.Data.see(e.Order) }),
			workflow.On(noteCharge), workflow.On(noteDecline), workflow.On(noteDoubt), workflow.On(noteRefund),
			workflow.On(noteShortage), workflow.On(noteRelease),
			workflow.Ignore(messages.StockReserved{}),
		),
		workflow.Headline(headline),
		workflow.KeepFor(messaging.Forever), // a paid order can be cancelled at any time
	)
}

func noteCharge(w *run, _ messages.ChargeTaken) { w.Data.ChargeAsked, w.Data.ChargeTaken = true, true }
func noteDecline(w *run, e messages.ChargeDeclined) {
	w.Data.Declined = cmp.Or(e.Why, "the provider declined")
}
func noteDoubt(w *run, e messages.ChargeUnsettled) {
	w.Data.Doubt, w.Data.RefundRefused = e.Why, e.Refused
	if e.ChargeID != "" {
		w.Data.Doubt += ". The provider knows the charge as " + e.ChargeID + "."
	}
}

func noteRefund(w *run, e messages.ChargeUndone) {
	w.Data.Uncharged, w.Data.ChargeTaken = true, w.Data.ChargeTaken || e.Refunded
}

func noteShortage(w *run, e messages.StockRefused) { w.Data.ShortOf = e.SKU }
func noteRelease(w *run, _ messages.StockReleased) { w.Data.Released = true }

func chargeTheCard(w *run, _ messages.StockReserved) {
	switch c := w.Data; {
	case c.Basket.Total == 0 || c.ChargeTaken:
		pay(w)
	case c.Declined != "":
		undo(w, orderapi.Declined)
	default:
		c.ChargeAsked = true
		w.Send(messages.Charge{ToPayment: messages.Payment(w.ID), Amount: c.Basket.Total, Currency: c.Basket.Currency})
		w.GoTo(charging)
	}
}

func stopIfTheOrderHasChanged(w *run, e events.OrderUpdated) {
	w.Data.see(e.Order)
	if reason := w.Data.Basket.Obstacle(e.Order); reason == orderapi.PaidElsewhere {
		askWhoPaid(w)
	} else if reason != "" {
		undo(w, reason)
	}
}

// askWhoPaid comes before undoing, because a checkout that was restored from a backup may have paid the order and forgotten.
func askWhoPaid(w *run) {
	w.Data.OnlyAsk = true
	pay(w)
}

func pay(w *run) {
	alreadyUndone := w.Data.Uncharged || w.Data.Released
	w.StopTimer(expired{})
	w.Call(orderapi.Pay{About: messages.About{OrderID: w.ID}, Basket: w.Data.Basket, PayKey: w.Data.PayKey, OnlyAsk: w.Data.OnlyAsk || alreadyUndone})
	w.GoTo(paying)
}

func askAPersonWhoPaid(w *run, e workflow.GaveUp[orderapi.Pay]) {
	why := fmt.Sprintf("The Order API never said whether this checkout paid the order of %s: %s", w.Data.Basket.Price(), e.Cause)
	w.NeedsReview(why, tryAgain{}, sayWhoPaid{})
}

func believeWhoPaid(w *run, said sayWhoPaid) {
	switch status := w.Data.OrderStatus; {
	case said.PaidByCheckout && status == events.Created:
		w.Refuse("Its order is not paid.")
	case said.PaidByCheckout:
		complete(w)
	case status == events.Created:
		undo(w, orderapi.TimedOut)
	case status == events.Cancelled:
		undo(w, orderapi.Cancelled)
	default:
		undo(w, orderapi.PaidElsewhere)
	}
}

func complete(w *run) {
	if w.Data.Basket.Total > 0 { // only a checkout that has charged the card pays the order
		noteCharge(w, messages.ChargeTaken{})
	}
	w.GoTo(completed)
	reportLoss(w)
	shipOrUndo(w)
}

func followThePaidOrder(w *run, e events.OrderUpdated) {
	hadShipped := orderapi.HasShipped(w.Data.OrderStatus)
	if w.Data.see(e.Order); !hadShipped {
		shipOrUndo(w)
	}
}

func shipOrUndo(w *run) {
	if w.Data.OrderStatus == events.Cancelled {
		undo(w, orderapi.Cancelled)
	} else if orderapi.HasShipped(w.Data.OrderStatus) {
		w.Send(messages.Ship{ToInventory: messages.Inventory(w.ID)})
	}
}

// reportLoss is for a paid order whose stock or money has gone, which takes a restore from a backup.
func reportLoss(w *run) {
	switch c := w.Data; {
	case c.Uncharged:
		w.NeedsReview("The order is paid, but its "+c.Basket.Price()+" has been refunded. Collect it, or cancel the order.", putRight{})
	case c.Released || c.ShortOf != "":
		w.NeedsReview("The customer has paid "+c.Basket.Price()+", and too little stock is reserved. Find it, or cancel the order.", putRight{})
	}
}

// undo takes everything back. Each command is safe whether or not the step that it undoes has happened.
func undo(w *run, reason string) {
	c := w.Data
	c.Reason, c.OrderClosed = reason, reason == orderapi.Cancelled || reason == orderapi.PaidElsewhere
	w.Note("gave up as " + reason)
	w.StopTimer(expired{})
	w.EndReview()
	w.GoTo(undoing)
	w.Send(messages.Release{ToInventory: messages.Inventory(w.ID)})
	if c.ChargeAsked {
		w.Send(messages.Refund{ToPayment: messages.Payment(w.ID), Taken: c.ChargeTaken})
	}
	if !c.OrderClosed {
		w.Call(orderapi.CancelOf(w.ID))
	}
	reportDoubt(w)
}

// refundALateCharge is for a checkout that was restored from a backup, and had forgotten asking for the charge.
func refundALateCharge(w *run, e messages.ChargeTaken) {
	if !w.Data.ChargeAsked && !w.Data.Uncharged {
		w.Send(messages.Refund{ToPayment: messages.Payment(w.ID), Taken: true})
		w.GoTo(undoing)
	}
	noteCharge(w, e)
}

func doubtTheRefund(w *run, e messages.ChargeUnsettled) {
	if noteDoubt(w, e); !w.Data.Uncharged {
		w.Data.ChargeAsked = true
		w.GoTo(undoing)
		reportDoubt(w)
	}
}

func reportDoubt(w *run) {
	switch c := w.Data; {
	case c.Doubt == "" || c.Uncharged:
	case c.RefundRefused:
		w.NeedsReview(fmt.Sprintf("The customer is still charged %s: %s", c.Basket.Price(), c.Doubt), refundedByHand{}, tryAgain{})
	default: // a refund under a new key could pay the customer twice
		w.NeedsReview(fmt.Sprintf("The customer may still be charged %s: %s", c.Basket.Price(), c.Doubt), refundedByHand{}, nothingToRefund{})
	}
}

func refundAgain(w *run, _ tryAgain) {
	w.Data.RefundTries++
	w.Send(messages.Refund{ToPayment: messages.Payment(w.ID), Taken: true, Try: w.Data.RefundTries})
}

// settle takes a person's word that the customer is not charged, and tells payment to move no more money.
func settle(w *run, refunded bool) {
	w.Data.Uncharged, w.Data.ChargeTaken = true, w.Data.ChargeTaken || refunded
	w.Send(messages.Settle{ToPayment: messages.Payment(w.ID), Refunded: refunded})
	failIfUndone(w)
}

func failIfUndone(w *run) {
	if c := w.Data; c.Released && c.OrderClosed && (c.Uncharged || !c.ChargeAsked) {
		w.GoTo(failed)
	}
}
