package main

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"example.com/orderflow/pkg/events"
)

// This file is the whole state machine. It reads no database and calls nothing: each method is something that
// has happened, and says what to do about it.
//
//	phase      moves on when                        is undone by
//	reserving  stock is reserved    ─► charging     releasing the stock
//	charging   the charge is taken  ─► paying       that, and a refund
//	paying     the order is paid    ─► completed    the same, but only the Order API's answer can start that
//	completed                                       the same, if the order is cancelled
//	undoing    all is undone        ─► failed
//
// A checkout whose database has been restored hears everything again, in any order, and may have paid the order and
// forgotten. So it remembers replies that come early, and it asks who paid an order before it undoes anything.
//
// Undoing also cancels the order, unless someone else has cancelled or paid it. Whenever money is in doubt the
// checkout is in review as well, until a person settles it or the answer comes after all.

type phase string

const (
	reserving phase = "reserving"
	charging  phase = "charging"
	paying    phase = "paying"
	completed phase = "completed"
	undoing   phase = "undoing"
	failed    phase = "failed"
)

// Why a checkout fails.
const (
	outOfStock    = "out_of_stock"
	declined      = "declined"
	timedOut      = "timed_out"
	cancelled     = "cancelled"
	changed       = "changed"
	paidElsewhere = "paid_elsewhere"
)

// action is something for the transaction to start. actions.go carries them out.
type action string

const (
	startTimer   action = "start the timer"
	stopTimer    action = "stop the timer"
	reserveStock action = "reserve the stock"
	releaseStock action = "release the stock"
	shipStock    action = "ship the stock"
	charge       action = "charge the total"
	refund       action = "refund any charge"
	payOrder     action = "pay the order"
	askWhoPaid   action = "ask who paid the order"
	cancelOrder  action = "cancel the order"
)

// basket is what the customer asked for when the checkout began.
type basket struct {
	Total    int64            `json:"total"`
	Currency string           `json:"currency"`
	Units    map[string]int64 `json:"units"`
}

func basketOf(order events.Order) basket {
	b := basket{Total: order.TotalAmount, Currency: order.Currency, Units: map[string]int64{}}
	for _, item := range order.Items {
		b.Units[item.SKU] += item.Quantity // real orders repeat a SKU
	}
	return b
}

func (b basket) equal(other basket) bool {
	return b.Total == other.Total && b.Currency == other.Currency && maps.Equal(b.Units, other.Units)
}

// checkout is one order's checkout. It is stored as JSON, so add fields and never rename one.
type checkout struct {
	OrderID string `json:"order_id"`
	Phase   phase  `json:"phase"`
	Reason  string `json:"reason,omitempty"`
	// Review says what a person has to settle, if anything.
	Review string `json:"review,omitempty"`
	// Oversold says that inventory, restored from a backup, no longer has what it had reserved.
	Oversold string `json:"oversold,omitempty"`
	Basket   basket `json:"basket"`
	// PayKey is the idempotency key under which the order is paid.
	PayKey string `json:"pay_key,omitempty"`
	// OrderStatus is as of the last event handled.
	OrderStatus   events.Status `json:"order_status"`
	OrderVersions []int64       `json:"order_versions"`
	// ChargeAsked is set once payment may have heard of this order.
	ChargeAsked bool `json:"charge_asked"`
	ChargeTaken bool `json:"charge_taken,omitempty"`
	// Declined says why the charge was, and Unsettled why nobody knows what became of it.
	Declined  string `json:"declined,omitempty"`
	Unsettled string `json:"unsettled,omitempty"`
	// Settled is set once a person has vouched for the money. A job that is retried may prove them wrong.
	Settled bool `json:"settled,omitempty"`
	// Awaiting holds the parts of the undoing that are not finished.
	Awaiting map[action]bool `json:"awaiting,omitempty"`
	// UndoneEarly holds the parts whose replies came before the undoing began.
	UndoneEarly map[action]bool `json:"undone_early,omitempty"`
	Steps       []step          `json:"steps"`

	todo []action
}

type step struct {
	At   time.Time `json:"at"`
	What string    `json:"what"`
}

func begin(order events.Order) *checkout {
	c := &checkout{
		OrderID: order.ID, Phase: reserving, Basket: basketOf(order),
		OrderStatus: order.Status, OrderVersions: []int64{order.Version},
	}
	c.do(startTimer, reserveStock)
	return c
}

func (c *checkout) orderUpdated(order events.Order) {
	justShipped := hasShipped(order.Status) && !hasShipped(c.OrderStatus)
	c.OrderStatus = order.Status
	c.OrderVersions = append(c.OrderVersions, order.Version)

	switch c.Phase {
	case reserving, charging:
		if reason := c.Basket.obstacle(order); reason != "" {
			c.giveUp(reason, order.Status)
		}
	case paying:
		// The event cannot say who paid, and our request may be on its way. The job's answer decides.
	case completed:
		if order.Status == events.Cancelled {
			c.undo(cancelled)
		} else if justShipped {
			c.do(shipStock)
		}
	}
}

// giveUp undoes a checkout that has not asked to pay its order, unless the order is paid.
func (c *checkout) giveUp(reason string, status events.Status) {
	if status != events.Paid && !hasShipped(status) {
		c.undo(reason)
		return
	}
	c.Phase = paying
	c.do(askWhoPaid)
}

// hasShipped counts delivered too, for an operator may have skipped the event before it.
func hasShipped(status events.Status) bool {
	return status == events.Shipped || status == events.Delivered
}

// obstacle says why the order can no longer be paid for with this basket, or "" if it can.
func (b basket) obstacle(order events.Order) string {
	switch {
	case order.Status == events.Cancelled:
		return cancelled
	case order.Status != events.Created:
		return paidElsewhere
	case !b.equal(basketOf(order)):
		return changed
	}
	return ""
}

func (c *checkout) stockReserved() {
	if c.Phase != reserving {
		return
	}
	switch {
	case c.Basket.Total == 0 || c.ChargeTaken:
		c.Phase = paying
		c.do(payOrder)
	case c.Declined != "":
		c.undo(declined)
	default:
		c.Phase, c.ChargeAsked = charging, true
		c.do(charge)
	}
}

func (c *checkout) stockRefused(sku string) {
	switch c.Phase {
	case reserving, charging:
		c.undo(outOfStock)
	case paying, completed:
		c.Oversold = fmt.Sprintf("the order is paid for, and inventory has since found too little of %q for it", sku)
	}
}

// chargeTaken needs no answer while undoing: the refund is already on its way.
func (c *checkout) chargeTaken() {
	switch c.Phase {
	case reserving:
		c.ChargeAsked, c.ChargeTaken = true, true
	case charging:
		c.Phase, c.ChargeTaken = paying, true
		c.do(payOrder)
	}
}

func (c *checkout) chargeDeclined(why string) {
	c.Declined = cmp.Or(why, "the provider declined")
	if c.Phase == charging {
		c.undo(declined)
	}
}

// timeRanOut cannot stop a payment of the order that may have been made.
func (c *checkout) timeRanOut(status events.Status) {
	if c.Phase == reserving || c.Phase == charging {
		c.giveUp(timedOut, status)
	}
}

// orderPaid catches up with the events that came while the answer was on its way.
func (c *checkout) orderPaid() {
	if c.Phase != paying {
		return
	}
	c.Phase, c.Review = completed, ""
	if c.Basket.Total > 0 { // only a checkout that has been charged pays
		c.ChargeAsked, c.ChargeTaken = true, true
	}
	c.do(stopTimer)
	if c.OrderStatus == events.Cancelled {
		c.undo(cancelled)
	} else if hasShipped(c.OrderStatus) {
		c.do(shipStock)
	}
}

func (c *checkout) orderNotPaid(reason string) {
	if c.Phase == paying {
		c.Review = ""
		c.undo(reason)
	}
}

// undo asks for everything to be taken back. The commands are safe whether or not the step they undo has happened.
func (c *checkout) undo(reason string) {
	c.Phase, c.Reason, c.Oversold = undoing, reason, ""
	c.note("undoing: " + reason)
	parts := []action{releaseStock}
	if c.ChargeAsked {
		parts = append(parts, refund)
	}
	if reason != cancelled && reason != paidElsewhere {
		parts = append(parts, cancelOrder)
	}
	c.Awaiting = map[action]bool{}
	for _, part := range parts {
		c.Awaiting[part] = true
	}
	c.do(stopTimer)
	c.do(parts...)
	if c.Awaiting[refund] {
		c.Review = c.Unsettled
	}
	for part := range c.UndoneEarly {
		c.undone(part)
	}
}

// undone ends one part of the undoing, and with the last the checkout.
func (c *checkout) undone(part action) {
	if c.Phase != undoing && c.Phase != failed {
		if c.UndoneEarly == nil {
			c.UndoneEarly = map[action]bool{}
		}
		c.UndoneEarly[part] = true
		return
	}
	delete(c.Awaiting, part)
	if part == refund {
		c.Review = ""
	}
	if c.Phase == undoing && len(c.Awaiting) == 0 {
		c.Phase = failed
	}
}

// chargeUnsettled undoes all that is certain, and leaves the money to a person.
func (c *checkout) chargeUnsettled(why string) {
	c.Unsettled = why
	if c.Phase == charging {
		c.undo(timedOut)
	}
	if c.Awaiting[refund] || c.Settled {
		c.Review = why
	}
}

// orderUnanswered means that we may or may not have paid the order.
func (c *checkout) orderUnanswered(why string) {
	if c.Phase == paying {
		c.Review = "the Order API never said whether the order was paid: " + why
	}
}

// mayPayAgain takes the checkout out of review for a new attempt, so that nobody settles it meanwhile.
// It reports false if someone already has.
func (c *checkout) mayPayAgain() bool {
	if c.Phase != paying {
		return false
	}
	c.Review = ""
	return true
}

// settle is a person's word that the customer is not left charged or, while paying, on who paid the order.
func (c *checkout) settle(paidByCheckout *bool) error {
	switch {
	case c.Review == "" && c.Oversold != "":
		c.Oversold = ""
	case c.Review == "":
		return fmt.Errorf("it is %s, not in review", c.state())
	case c.Phase != paying:
		c.Settled = true
		c.undone(refund)
	case c.OrderStatus == events.Created:
		c.orderNotPaid(timedOut)
	case c.OrderStatus == events.Cancelled:
		c.orderNotPaid(cancelled)
	case paidByCheckout == nil:
		return fmt.Errorf("its order is %s, so say with paid_by_checkout whether this charge paid for it", c.OrderStatus)
	case *paidByCheckout:
		c.orderPaid()
	default:
		c.orderNotPaid(paidElsewhere)
	}
	return nil
}

// state is what the API shows.
func (c *checkout) state() string {
	switch {
	case c.Review != "" || c.Oversold != "":
		return "review"
	case c.Phase == completed || c.Phase == failed:
		return string(c.Phase)
	}
	return "running"
}

func (c *checkout) do(actions ...action) {
	c.todo = append(c.todo, actions...)
	for _, a := range actions {
		if a != startTimer && a != stopTimer {
			c.note("asked to " + string(a))
		}
	}
}

func (c *checkout) note(what string) {
	c.Steps = append(c.Steps, step{At: time.Now().UTC(), What: what})
}
