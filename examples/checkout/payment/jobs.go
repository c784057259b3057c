package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/orderflow/examples/checkout/cards"
	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/examples/checkout/payment/internal/store"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

// Charges and refunds share a destination, so that they pause together.
const destination = "provider"

type (
	chargeJob struct {
		messages.About
		Amount   int64     `json:"amount"`
		Currency string    `json:"currency"`
		Asked    time.Time `json:"asked"`
	}
	refundJob struct {
		messages.About
		Try      int32     `json:"try,omitempty"`
		ChargeID string    `json:"charge_id"`
		Asked    time.Time `json:"asked"`
	}
)

func (chargeJob) JobKind() string { return "charge" }
func (refundJob) JobKind() string { return "refund" }

// teller makes the calls to the provider.
type teller struct {
	provider cards.Provider
	queries  *store.Queries
}

// look reads the payment before each attempt, since a parked job may be retried after a person has dealt with it.
func (t teller) look(ctx context.Context, orderID string) (store.Payment, error) {
	p, err := t.queries.GetPayment(ctx, orderID)
	if err != nil {
		return p, jobs.NotBefore(0, err)
	}
	return p, nil
}

func (t teller) jobs() []jobs.AnyKind {
	options := t.provider.Options()
	return []jobs.AnyKind{
		jobs.Kind[chargeJob]{Do: t.charge, Parked: handToAPerson[chargeJob], Options: options},
		jobs.Kind[refundJob]{Do: t.refund, Parked: handToAPerson[refundJob], Options: options},
	}
}

func (t teller) charge(ctx context.Context, a jobs.Attempt[chargeJob]) error {
	now, err := t.look(ctx, a.Job.OrderID)
	if err != nil {
		return err
	}
	if now.State == refunded {
		return a.Skip(ctx, refundedByHand, nil)
	}
	var answer cards.Verdict
	if now.Settled { // then it only asks, and a charge that it finds is given back
		answer, err = t.provider.FindCharge(ctx, a.Key)
	} else {
		answer, err = cards.Take(ctx, t.provider, a, cards.Charge{OrderID: a.Job.OrderID, Amount: a.Job.Amount, Currency: a.Job.Currency}, a.Job.Asked)
	}
	if errors.Is(err, cards.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return a.Finish(ctx, func(tx messaging.Tx) error {
		return change(ctx, tx, a.Job.OrderID, func(p *payment) error { return p.answered(ctx, answer) })
	})
}

func (t teller) refund(ctx context.Context, a jobs.Attempt[refundJob]) error {
	switch now, err := t.look(ctx, a.Job.OrderID); {
	case err != nil:
		return err
	case a.Job.Try < now.RefundTry:
		return a.Skip(ctx, "the refund has been tried again", nil)
	case now.State == refunded:
		return a.Skip(ctx, refundedByHand, nil)
	}
	answer, err := cards.Refund(ctx, t.provider, a, a.Job.ChargeID, a.Job.Asked)
	if err != nil {
		return err
	}
	if answer.ID == "" { // a retry under this key would get the same answer, so the checkout's review takes it from here
		why := fmt.Sprintf("the provider refused the refund (%s)", answer.Refusal)
		return a.Skip(ctx, why, func(tx messaging.Tx) error {
			return change(ctx, tx, a.Job.OrderID, func(p *payment) error { return p.unsettled(ctx, why, true) })
		})
	}
	return a.Finish(ctx, func(tx messaging.Tx) error {
		return change(ctx, tx, a.Job.OrderID, func(p *payment) error { return p.givenBack(ctx) })
	})
}

// handToAPerson commits with the parking of a job, so the checkout always hears of it.
func handToAPerson[T interface {
	jobs.Job
	AggregateID() string
}](ctx context.Context, tx messaging.Tx, a jobs.Attempt[T], cause error) error {
	return change(ctx, tx, a.Job.AggregateID(), func(p *payment) error {
		return p.unsettled(ctx, "the "+a.Job.JobKind()+" was given up on: "+cause.Error(), false)
	})
}
