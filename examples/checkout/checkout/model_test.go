package main

import (
	"cmp"
	"slices"

	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/examples/checkout/orderapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/workflowtest"
)

// shop is what the order service, inventory, payment and the provider hold for one order.
type shop struct {
	Status            events.Status
	Version, Total    int64
	PaidByCheckout    bool
	Reserved, Shipped bool
	// StockEnded means that inventory has released or shipped the order, and so will reserve nothing for it.
	StockEnded bool
	Releases   int
	// Kept is whether the provider has the customer's money. Refunds counts those made by hand too.
	Kept             bool
	Charges, Refunds int
	// Payment is where the payment service stands: "", charged, declined, void, refunded, or stuck on a parked job.
	Payment string
	Settled bool
}

type (
	turn  = workflowtest.Turn[shop]
	scene = workflowtest.View[checkout, shop]
)

const orderID, price = "1", 5997

func theOrder() messages.About { return messages.About{OrderID: orderID} }

func (s shop) order() events.Order {
	return events.Order{ID: orderID, Status: s.Status, Version: s.Version, TotalAmount: s.Total, Currency: "GBP"}
}

func (s shop) sold() bool { return s.PaidByCheckout && s.Status != events.Cancelled }

func changeOrder(t *turn, status events.Status) {
	t.World.Status = status
	t.World.Version++
	t.SendInOrder(events.OrderUpdated{Order: t.World.order()})
}

func inventoryModel() []workflowtest.Party[shop] {
	return []workflowtest.Party[shop]{
		workflowtest.Receives(func(t *turn, _ messages.Reserve) {
			switch {
			case t.World.StockEnded:
			case t.Maybe("the stock has run out"):
				t.Send(messages.StockRefused{About: theOrder(), SKU: "A"})
			default:
				t.World.Reserved = true
				t.Send(messages.StockReserved{About: theOrder()})
			}
		}),
		workflowtest.Receives(func(t *turn, _ messages.Release) {
			t.World.Reserved, t.World.StockEnded = false, true
			t.World.Releases++
			t.Send(messages.StockReleased{About: theOrder()})
		}),
		workflowtest.Receives(func(t *turn, _ messages.Ship) {
			t.World.Shipped = t.World.Shipped || t.World.Reserved
			t.World.Reserved, t.World.StockEnded = false, true
		}),
	}
}

func paymentModel() []workflowtest.Party[shop] {
	take := func(s *shop) { s.Kept, s.Charges = true, s.Charges+1 }
	giveBack := func(s *shop) { s.Kept, s.Refunds = false, s.Refunds+1 }
	return []workflowtest.Party[shop]{
		workflowtest.Receives(func(t *turn, _ messages.Charge) {
			switch s := t.World; {
			case s.Payment == "void" || s.Settled:
			case t.Maybe("the card is declined"):
				s.Payment = "declined"
				t.Send(messages.ChargeDeclined{About: theOrder()})
			case t.Maybe("the provider never answers"):
				if s.Payment = "stuck"; t.Maybe("it has taken the money") {
					take(s)
				}
				t.Send(messages.ChargeUnsettled{About: theOrder(), Why: "no answer"})
			default:
				take(s)
				s.Payment = "charged"
				t.Send(messages.ChargeTaken{About: theOrder()})
			}
		}),
		workflowtest.Receives(func(t *turn, refund messages.Refund) {
			switch s := t.World; {
			case s.Settled || s.Payment == "stuck" && refund.Try == 0:
			case s.Kept && t.Maybe("the provider refuses it"):
				s.Payment = "stuck"
				t.Send(messages.ChargeUnsettled{About: theOrder(), Why: "the provider refused the refund", Refused: true})
			default:
				if s.Kept {
					giveBack(s)
				}
				s.Payment = "void"
				t.Send(messages.ChargeUndone{About: theOrder()})
			}
		}),
		workflowtest.Receives(func(t *turn, _ messages.Settle) { t.World.Settled = true }),
		workflowtest.Operator(refundedByHand{Reference: "R-1"}, func(t *turn) {
			t.OnlyIf(t.World.Kept)
			giveBack(t.World)
		}),
		workflowtest.Operator(nothingToRefund{}, func(t *turn) { t.OnlyIf(!t.World.Kept) }),
	}
}

func orderModel() []workflowtest.Party[shop] {
	move := func(what string, to events.Status, from ...events.Status) workflowtest.Party[shop] {
		return workflowtest.Outsider(what, func(t *turn) {
			t.OnlyIf(slices.Contains(from, t.World.Status))
			changeOrder(t, to)
		})
	}
	truthfully := func(paid bool) workflowtest.Party[shop] {
		return workflowtest.Operator(sayWhoPaid{PaidByCheckout: paid}, func(t *turn) { t.OnlyIf(t.World.PaidByCheckout == paid) })
	}
	return []workflowtest.Party[shop]{
		workflowtest.Answers(func(t *turn, call orderapi.Pay) workflow.Message {
			obstacle := call.Basket.Obstacle(t.World.order())
			switch {
			case t.World.PaidByCheckout: // the idempotency key says so
			case obstacle != "" || call.OnlyAsk:
				return orderapi.OrderNotPaid{Reason: cmp.Or(obstacle, orderapi.TimedOut)}
			default:
				t.World.PaidByCheckout = true
				changeOrder(t, events.Paid)
			}
			return orderapi.OrderPaid{}
		}),
		workflowtest.Answers(func(t *turn, _ orderapi.Cancel) workflow.Message {
			if t.World.Status == events.Created {
				changeOrder(t, events.Cancelled)
			}
			return orderapi.OrderClosed{}
		}),
		truthfully(true), truthfully(false),
		move("the customer cancels", events.Cancelled, events.Created, events.Paid),
		move("someone else pays the order", events.Paid, events.Created),
		workflowtest.Outsider("the order ships", func(t *turn) {
			t.OnlyIf(t.World.Status == events.Paid && t.World.PaidByCheckout)
			changeOrder(t, events.Shipped)
		}),
		workflowtest.Outsider("the customer changes the items", func(t *turn) {
			t.OnlyIf(t.World.Version == 1)
			t.World.Total++
			changeOrder(t, events.Created)
		}),
	}
}

func model(definition workflow.Definition[checkout]) workflowtest.Model[checkout, shop] {
	first := shop{Status: events.Created, Version: 1, Total: price}
	// Each try adds to the workflow's data, so the search would never end without a limit on them.
	onlyOneMoreRefund := workflow.On(func(w *run, e tryAgain) {
		if refundAgain(w, e); w.Data.RefundTries > 1 {
			w.Refuse("The model allows one try.")
		}
	})
	return workflowtest.Model[checkout, shop]{
		Definition: definition.Replacing(undoing, onlyOneMoreRefund),
		ID:         orderID,
		Start:      events.OrderCreated{Order: first.order()},
		World:      first,
		Parties:    slices.Concat(inventoryModel(), paymentModel(), orderModel()),
		Always: map[string]func(scene) bool{
			"never charged or refunded twice": func(v scene) bool { return v.World.Charges <= 1 && v.World.Refunds <= v.World.Charges },
			"stock is released at most once":  func(v scene) bool { return v.World.Releases <= 1 },
			"a sold order has its money":      func(v scene) bool { return !v.World.sold() || v.World.Kept && v.World.Total == price },
		},
		AtRest: map[string]func(scene) bool{
			"money is kept only for a paid order, or in review": func(v scene) bool { return !v.World.Kept || v.World.sold() || v.Review != "" },
			"stock is held only for a paid order": func(v scene) bool {
				s, stillAsking := v.World, v.State == paying && v.Review != ""
				return stillAsking || s.Reserved == (s.sold() && s.Status == events.Paid) && s.Shipped == (s.sold() && s.Status == events.Shipped)
			},
			"no order is left open": func(v scene) bool { return v.World.Status != events.Created || v.Review != "" },
		},
		ExpectsReview: func(v scene) bool { return v.State == paying || v.World.Payment == "stuck" },
	}
}
