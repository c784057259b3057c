package main

import (
	"context"
	"math"
	"net/http"
	"time"

	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

type (
	expireJob struct{ messages.About }
	cancelJob struct{ messages.About }
	payJob    struct {
		messages.About
		Basket basket `json:"basket"`
		PayKey string `json:"pay_key,omitempty"`
		// OnlyAsk finds out who paid the order, and never pays it.
		OnlyAsk bool `json:"only_ask,omitempty"`
	}
)

func (expireJob) JobKind() string { return "expire" }
func (cancelJob) JobKind() string { return "cancel-order" }
func (payJob) JobKind() string    { return "pay-order" }

func (w workflow) jobs() []jobs.AnyKind {
	paying := jobs.Options{MaxAttempts: math.MaxInt32, TimeLimit: 12 * time.Hour, LongestWait: 30 * time.Second}
	// These two are safe however late, and leave a person nothing to decide.
	patient := paying
	patient.TimeLimit = 365 * 24 * time.Hour
	return []jobs.AnyKind{
		jobs.Kind[expireJob]{Do: w.expire, Options: patient},
		jobs.Kind[payJob]{Do: w.pay, Parked: w.giveUpPaying, Options: paying},
		jobs.Kind[cancelJob]{Do: w.cancel, Options: patient},
	}
}

// expire looks at the order first. A checkout that has been restored from a backup may have paid it, and forgotten.
func (w workflow) expire(ctx context.Context, a jobs.Attempt[expireJob]) error {
	order, err := w.orders.get(ctx, a.Job.OrderID)
	if err != nil && !web.HasStatus(err, http.StatusNotFound) {
		return err
	}
	return a.Finish(ctx, func(tx messaging.Tx) error {
		return w.advance(ctx, tx, a.Job.OrderID, "time ran out", func(c *checkout) { c.timeRanOut(order.Status) })
	})
}

func (w workflow) pay(ctx context.Context, a jobs.Attempt[payJob]) error {
	if a.Number > 1 {
		if wanted, err := w.stillToPay(ctx, a.Job.OrderID); !wanted {
			return err
		}
	}
	obstacle, err := w.orders.pay(ctx, a.Job, a.ID)
	if err != nil {
		return err
	}
	return a.Finish(ctx, func(tx messaging.Tx) error {
		if obstacle != "" {
			return w.advance(ctx, tx, a.Job.OrderID, "order not paid", func(c *checkout) { c.orderNotPaid(obstacle) })
		}
		return w.advance(ctx, tx, a.Job.OrderID, "order paid", (*checkout).orderPaid)
	})
}

// stillToPay is false for a parked job that is retried after its checkout was settled.
func (w workflow) stillToPay(ctx context.Context, orderID string) (wanted bool, err error) {
	err = w.bus.InTx(ctx, func(tx messaging.Tx) error {
		return w.advance(ctx, tx, orderID, "", func(c *checkout) { wanted = c.mayPayAgain() })
	})
	return wanted && err == nil, err
}

func (w workflow) giveUpPaying(ctx context.Context, tx messaging.Tx, a jobs.Attempt[payJob], cause error) error {
	return w.advance(ctx, tx, a.Job.OrderID, "gave up paying the order", func(c *checkout) { c.orderUnanswered(cause.Error()) })
}

func (w workflow) cancel(ctx context.Context, a jobs.Attempt[cancelJob]) error {
	status, err := w.orders.cancelIfUnpaid(ctx, a.Job.OrderID)
	if err != nil {
		return err
	}
	return a.Finish(ctx, func(tx messaging.Tx) error {
		return w.advance(ctx, tx, a.Job.OrderID, "order is "+string(status), func(c *checkout) { c.undone(cancelOrder) })
	})
}
