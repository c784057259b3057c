package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"example.com/orderflow/examples/checkout/checkout/internal/store"
	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

// workflow stores checkouts, and carries out what their state machine asks for.
type workflow struct {
	bus     *messaging.Bus
	timeout time.Duration
	orders  orderAPI
}

// advance is every step's transaction: lock, decide, write, and start what was decided.
func (w workflow) advance(ctx context.Context, tx messaging.Tx, orderID, news string, decide func(*checkout)) error {
	stored, err := store.New(tx).LockCheckout(ctx, orderID)
	if err != nil {
		return fmt.Errorf("lock checkout %s: %w", orderID, err)
	}
	var c checkout
	if err := json.Unmarshal(stored, &c); err != nil {
		return fmt.Errorf("decode checkout %s: %w", orderID, err)
	}
	if news != "" {
		c.note(news)
	}
	decide(&c)
	return w.save(ctx, tx, &c)
}

func (w workflow) save(ctx context.Context, tx messaging.Tx, c *checkout) error {
	encoded, err := json.Marshal(c)
	if err != nil {
		return err
	}
	err = store.New(tx.Deferred()).SaveCheckout(ctx, store.SaveCheckoutParams{OrderID: c.OrderID, State: c.state(), Machine: encoded})
	if err != nil {
		return err
	}
	for _, a := range c.todo {
		if err := w.start(ctx, tx, c, a); err != nil {
			return fmt.Errorf("%s of order %s: %w", a, c.OrderID, err)
		}
	}
	return nil
}

func (w workflow) start(ctx context.Context, tx messaging.Tx, c *checkout, a action) error {
	about, key := messages.About{OrderID: c.OrderID}, jobs.Key(c.OrderID)
	inventory, payment := messages.ToInventory{About: about}, messages.ToPayment{About: about}
	switch a {
	case startTimer:
		return jobs.Add(ctx, tx, expireJob{about}, key, jobs.After(w.timeout))
	case stopTimer:
		_, err := jobs.Cancel[expireJob](ctx, tx, c.OrderID) // one that is too late to stop finds nothing to do
		return err
	case reserveStock:
		return messaging.Enqueue(ctx, tx, messages.Reserve{ToInventory: inventory, Units: c.Basket.Units})
	case releaseStock:
		return messaging.Enqueue(ctx, tx, messages.Release{ToInventory: inventory})
	case shipStock:
		return messaging.Enqueue(ctx, tx, messages.Ship{ToInventory: inventory})
	case charge:
		return messaging.Enqueue(ctx, tx, messages.Charge{ToPayment: payment, Amount: c.Basket.Total, Currency: c.Basket.Currency})
	case refund:
		return messaging.Enqueue(ctx, tx, messages.Refund{ToPayment: payment, Taken: c.ChargeTaken})
	case payOrder:
		return jobs.Add(ctx, tx, payJob{About: about, Basket: c.Basket, PayKey: c.PayKey}, key)
	case askWhoPaid:
		return jobs.Add(ctx, tx, payJob{About: about, Basket: c.Basket, PayKey: c.PayKey, OnlyAsk: true}, key)
	case cancelOrder:
		return jobs.Add(ctx, tx, cancelJob{about}, key)
	}
	return fmt.Errorf("unknown action %q", a)
}
