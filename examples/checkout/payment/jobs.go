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

const (
	// Charges and refunds share a destination, so that they pause together.
	destination = "provider"
	workers     = 16
	// The provider remembers a key for 24 hours. Jobs stop well before that, and are careful if retried later.
	timeLimit = 12 * time.Hour
	keyIsSafe = 23 * time.Hour
)

type (
	chargeJob struct {
		messages.About
		Amount   int64     `json:"amount"`
		Currency string    `json:"currency"`
		Asked    time.Time `json:"asked"`
	}
	refundJob struct {
		messages.About
		ChargeID string    `json:"charge_id"`
		Asked    time.Time `json:"asked"`
	}
)

func (chargeJob) JobKind() string { return "charge" }
func (refundJob) JobKind() string { return "refund" }

// teller makes the calls to the provider.
type teller struct{ provider provider }

func (t teller) jobs() []jobs.AnyKind {
	options := jobs.Options{
		Workers: workers, PerDestination: workers, Timeout: 2*t.provider.timeout + 10*time.Second,
		MaxAttempts: math.MaxInt32, TimeLimit: timeLimit, LongestWait: 30 * time.Second,
	}
	return []jobs.AnyKind{
		jobs.Kind[chargeJob]{Do: t.charge, Parked: handToAPerson[chargeJob], Options: options},
		jobs.Kind[refundJob]{Do: t.refund, Parked: handToAPerson[refundJob], Options: options},
	}
}

func (t teller) charge(ctx context.Context, a jobs.Attempt[chargeJob]) error {
	chargeID, err := t.chargeOnce(ctx, a)
	if err != nil {
		return err
	}
	return a.Finish(ctx, func(tx messaging.Tx) error {
		return change(ctx, tx, a.Job.OrderID, func(p *payment) error { return p.answered(ctx, chargeID) })
	})
}

// chargeOnce returns the charge's id, or "" if it was declined. "Not found" proves nothing while an earlier
// request may be in flight, so it is never taken for "not charged": the request is repeated under its key.
func (t teller) chargeOnce(ctx context.Context, a jobs.Attempt[chargeJob]) (string, error) {
	keyMayBeForgotten := time.Since(a.Job.Asked) > keyIsSafe
	if a.Unknown || keyMayBeForgotten {
		if chargeID, err := t.provider.find(ctx, a.Key); chargeID != "" || err != nil {
			return chargeID, err
		}
		if keyMayBeForgotten {
			return "", messaging.Permanent(errors.New("the provider may have forgotten the key, so a repeat could charge twice"))
		}
	}
	return t.provider.charge(ctx, a.Key, a.Job)
}

func (t teller) refund(ctx context.Context, a jobs.Attempt[refundJob]) error {
	if a.Unknown && time.Since(a.Job.Asked) > keyIsSafe {
		return messaging.Permanent(errors.New("the provider may have forgotten the key, so a repeat could refund twice"))
	}
	refundID, err := t.provider.refund(ctx, a.Key, a.Job.ChargeID)
	if err != nil {
		return err
	}
	if refundID == "" {
		return messaging.Permanent(errors.New("the provider refused the refund"))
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
		return p.unsettled(ctx, "the "+a.Job.JobKind()+" was given up on: "+cause.Error())
	})
}
