package main

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/events"
)

// world stands for the other services, as far as the state machine can tell. Its news arrives in any order,
// except that an order's events keep theirs.
type world struct {
	random              *rand.Rand
	order               events.Order
	orderEvents         []events.Order
	pending             []func(*checkout)
	reserved, released  bool
	charged, refundWish bool
	shipped, paidByUs   bool
}

func (w *world) change(edit func(*events.Order)) {
	edit(&w.order)
	w.order.Version++
	w.orderEvents = append(w.orderEvents, w.order)
}

func (w *world) move(to events.Status, from ...events.Status) bool {
	allowed := slices.Contains(from, w.order.Status)
	if allowed {
		w.change(func(o *events.Order) { o.Status = to })
	}
	return allowed
}

func (w *world) later(f func(*checkout)) { w.pending = append(w.pending, f) }

func (w *world) perform(a action, c *checkout) {
	refuses := w.random.IntN(6) == 0
	switch {
	case a == startTimer && refuses:
		w.later(func(c *checkout) { c.timeRanOut(w.order.Status) })
	case a == reserveStock && refuses:
		w.later(func(c *checkout) { c.stockRefused("sku") })
	case a == reserveStock && !w.released:
		w.reserved = true
		w.later((*checkout).stockReserved)
	case a == releaseStock:
		w.reserved, w.released = false, true
		w.later(func(c *checkout) { c.undone(releaseStock) })
	case a == shipStock:
		w.shipped = true
	case a == charge && refuses:
		w.later(func(c *checkout) { c.chargeDeclined("no") })
	case a == charge && !w.refundWish:
		w.charged = true
		w.later((*checkout).chargeTaken)
	case a == refund:
		w.charged, w.refundWish = false, true
		w.later(func(c *checkout) { c.undone(refund) })
	case a == payOrder && c.Basket.obstacle(w.order) == "":
		w.paidByUs = w.move(events.Paid, events.Created)
		w.later((*checkout).orderPaid)
	case a == payOrder || a == askWhoPaid:
		reason := c.Basket.obstacle(w.order)
		w.later(func(c *checkout) { c.orderNotPaid(reason) })
	case a == cancelOrder:
		w.move(events.Cancelled, events.Created)
		w.later(func(c *checkout) { c.undone(cancelOrder) })
	}
}

func (w *world) meddle() {
	switch w.random.IntN(40) {
	case 0:
		w.move(events.Cancelled, events.Created, events.Paid)
	case 1:
		w.move(events.Paid, events.Created)
	case 2, 3, 4:
		w.move(events.Shipped, events.Paid)
	case 5, 6:
		if w.order.Status == events.Created {
			w.change(func(o *events.Order) { o.TotalAmount = 300 - o.TotalAmount })
		}
	}
}

func TestEveryInterleavingEndsWithMoneyAndStockWhereTheOrderSays(t *testing.T) {
	endings := map[string]bool{}
	for seed := range uint64(5000) {
		w := &world{random: rand.New(rand.NewPCG(seed, 0)), order: events.Order{Status: events.Created, Version: 1, TotalAmount: 100}}
		c := begin(w.order)
		for len(c.todo)+len(w.pending)+len(w.orderEvents) > 0 {
			for _, a := range c.todo {
				w.later(func(c *checkout) { w.perform(a, c) })
			}
			c.todo = nil
			w.meddle()
			if at := w.random.IntN(len(w.pending) + 1); at < len(w.pending) {
				next := w.pending[at]
				w.pending = slices.Delete(w.pending, at, at+1)
				next(c)
			} else if len(w.orderEvents) > 0 {
				c.orderUpdated(w.orderEvents[0])
				w.orderEvents = w.orderEvents[1:]
			}
		}

		sold := w.paidByUs && w.order.Status != events.Cancelled
		require.NotEqual(t, events.Created, w.order.Status, "seed %d", seed)
		require.Equal(t, []bool{sold, sold, sold && w.order.Status == events.Shipped}, []bool{w.charged, w.reserved, w.shipped}, "seed %d", seed)
		require.Equal(t, map[bool]string{true: "completed", false: "failed"}[sold], c.state(), "seed %d", seed)
		require.True(t, !sold || w.order.TotalAmount == 100, "seed %d", seed)
		endings[c.Reason] = true
	}
	require.Len(t, endings, 7, "each reason, and none")
}

func inPhasePaying() *checkout {
	c := begin(events.Order{Status: events.Created, TotalAmount: 100})
	c.stockReserved()
	c.chargeTaken()
	return c
}

func TestSettlingAndPayingAgainExcludeEachOther(t *testing.T) {
	c := inPhasePaying()
	c.orderUnanswered("down")
	require.True(t, c.mayPayAgain())
	require.Error(t, c.settle(nil))

	c.orderUnanswered("down")
	require.NoError(t, c.settle(nil))
	require.False(t, c.mayPayAgain())
}

func TestMoneyInDoubtReopensASettledCheckout(t *testing.T) {
	c := begin(events.Order{Status: events.Created, TotalAmount: 100})
	c.stockReserved()
	c.chargeUnsettled("no answer")
	require.NoError(t, c.settle(nil))
	c.chargeUnsettled("refund refused")
	require.Equal(t, "review", c.state())
}

func TestStockShipsThoughTheShippedEventWasSkipped(t *testing.T) {
	c := inPhasePaying()
	c.orderPaid()
	c.orderUpdated(events.Order{Status: events.Delivered})
	require.Contains(t, c.todo, shipStock)
}

func TestPaidOrderIsSettledOnlyWithAWordOnWhoPaid(t *testing.T) {
	for ours, phase := range map[bool]phase{true: completed, false: undoing} {
		c := inPhasePaying()
		c.orderUnanswered("down")
		c.orderUpdated(events.Order{Status: events.Paid})
		require.ErrorContains(t, c.settle(nil), "paid_by_checkout")
		require.NoError(t, c.settle(&ours))
		require.Equal(t, []any{phase, !ours}, []any{c.Phase, slices.Contains(c.todo, refund)})
	}
}
