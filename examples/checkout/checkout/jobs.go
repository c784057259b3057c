package main

import (
	"context"
	"errors"
	"math"
	"time"

	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

// The Order API remembers a key for a day. Past that, it can no longer tell us that we had paid.
const keyIsSafe = 23 * time.Hour

type (
	expireJob struct{ messages.About }
	cancelJob struct{ messages.About }
	payJob    struct {
		messages.About
		Basket basket    `json:"basket"`
		Asked  time.Time `json:"asked"`
	}
)

func (expireJob) JobKind() string { return "expire" }
func (cancelJob) JobKind() string { return "cancel-order" }
func (payJob) JobKind() string    { return "pay-order" }

func (w workflow) jobs() []jobs.AnyKind {
	paying := jobs.Options{MaxAttempts: math.MaxInt32, TimeLimit: 12 * time.Hour, LongestWait: 30 * time.Second}
	// Cancelling is safe however late, and leaves a person nothing to decide.
	cancelling := paying
	cancelling.TimeLimit = 365 * 24 * time.Hour
	return []jobs.AnyKind{
		jobs.Do(w.expire),
		jobs.Kind[payJob]{Do: w.pay, Parked: w.giveUpPaying, Options: paying},
		jobs.Kind[cancelJob]{Do: w.cancel, Options: cancelling},
	}
}

func (w workflow) expire(ctx context.Context, a jobs.Attempt[expireJob]) error {
	return a.Finish(ctx, func(tx messaging.Tx) error {
		return w.advance(ctx, tx, a.Job.OrderID, "time ran out", (*checkout).timeRanOut)
	})
}

func (w workflow) pay(ctx context.Context, a jobs.Attempt[payJob]) error {
	if a.Number > 1 {
		if wanted, err := w.stillToPay(ctx, a.Job.OrderID); !wanted {
			return err
		}
	}
	obstacle, err := w.orders.pay(ctx, a.Job.OrderID, a.Job.Basket)
	if err != nil {
		return err
	}
	if obstacle == paidElsewhere && a.Unknown && time.Since(a.Job.Asked) > keyIsSafe {
		return messaging.Permanent(errors.New("the order is paid, and it is too late to learn whether by this checkout"))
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
