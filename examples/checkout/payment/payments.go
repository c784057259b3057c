package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"example.com/orderflow/examples/checkout/cards"
	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/examples/checkout/payment/internal/store"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

// The states of a payment. One that is wanted back goes on from charging or charged until nothing is kept.
const (
	unasked   = "unasked"
	charging  = "charging"
	charged   = "charged"
	declined  = "declined"
	refunding = "refunding"
	refunded  = "refunded"
	// void means that it was wanted back before the provider heard of it.
	void = "void"
)

// payment is one order's payment, locked in a transaction.
type payment struct {
	store.Payment
	tx messaging.Tx
}

// change is every step's transaction: lock, decide, write.
func change(ctx context.Context, tx messaging.Tx, orderID string, decide func(*payment) error) error {
	row, err := store.New(tx).LockPayment(ctx, orderID)
	if err != nil {
		return fmt.Errorf("lock the payment of order %s: %w", orderID, err)
	}
	p := &payment{Payment: row, tx: tx}
	if err := decide(p); err != nil {
		return err
	}
	return store.New(tx.Deferred()).SavePayment(ctx, store.SavePaymentParams(p.Payment))
}

func (p *payment) about() messages.About { return messages.About{OrderID: p.OrderID} }

func onCharge(ctx context.Context, tx messaging.Tx, m messaging.Message[messages.Charge]) error {
	return change(ctx, tx, m.Event.OrderID, func(p *payment) error {
		if p.State != unasked || p.Settled { // its refund has overtaken it
			return nil
		}
		p.State, p.Amount, p.Currency = charging, m.Event.Amount, m.Event.Currency
		// By the command's time, since after a restore this may be the second time that it is handled.
		job := chargeJob{About: p.about(), Amount: p.Amount, Currency: p.Currency, Asked: cmp.Or(m.Time, time.Now())}
		return jobs.Add(ctx, tx, job, jobs.Key(chargeKey(p.OrderID)), jobs.Destination(destination))
	})
}

func onRefund(ctx context.Context, tx messaging.Tx, m messaging.Message[messages.Refund]) error {
	return change(ctx, tx, m.Event.OrderID, func(p *payment) error {
		p.RefundWanted = true
		switch {
		case p.Settled:
			return nil
		case m.Event.Try > p.RefundTry && p.State == refunding && p.Problem != "":
			if err := p.endParkedJobs(ctx, "the refund is being tried again"); err != nil {
				return err
			}
			p.State, p.Problem, p.RefundTry = charged, "", m.Event.Try
		case m.Event.Taken && p.State == unasked:
			return p.unsettled(ctx, "payment has no record of a charge that it had reported", false)
		case m.Event.Taken && p.State == charging: // restored since, so the job finds the charge again
			return nil
		case p.State == charging:
			result, err := jobs.Cancel[chargeJob](ctx, tx, chargeKey(p.OrderID))
			if err != nil || result != jobs.Cancelled {
				return err // the provider may have heard, so the job runs to its end and gives back what it took
			}
			p.State = void
		}
		return p.giveBack(ctx)
	})
}

func onSettle(ctx context.Context, tx messaging.Tx, m messaging.Message[messages.Settle]) error {
	return change(ctx, tx, m.Event.OrderID, func(p *payment) error {
		if refundIsParked := p.State == refunding && p.Problem != ""; refundIsParked || m.Event.Refunded {
			p.State = refunded
		}
		p.Settled, p.RefundWanted, p.Problem = true, true, ""
		if p.State == refunded {
			return p.endParkedJobs(ctx, refundedByHand)
		}
		return p.endParkedJobs(ctx, "a person has found no charge")
	})
}

const refundedByHand = "refunded by hand"

// endParkedJobs keeps them from asking for a person after the checkout's review has had one.
func (p *payment) endParkedJobs(ctx context.Context, why string) error {
	return cmp.Or(jobs.Settle[chargeJob](ctx, p.tx, chargeKey(p.OrderID), why), jobs.Settle[refundJob](ctx, p.tx, refundKey(p.OrderID, p.RefundTry), why))
}

// giveBack takes the next step towards keeping nothing.
func (p *payment) giveBack(ctx context.Context) error {
	switch p.State {
	case refunding:
		return nil
	case charged:
		p.State = refunding
		job := refundJob{About: p.about(), ChargeID: p.ChargeID, Asked: time.Now(), Try: p.RefundTry}
		return jobs.Add(ctx, p.tx, job, jobs.Key(refundKey(p.OrderID, p.RefundTry)), jobs.Destination(destination))
	case unasked:
		p.State = void
	}
	return messaging.Enqueue(ctx, p.tx, messages.ChargeUndone{About: p.about(), Refunded: p.State == refunded})
}

// answered records the provider's last word on the charge.
func (p *payment) answered(ctx context.Context, answer cards.Verdict) error {
	if p.State == refunded { // by hand, while this attempt was under way
		return nil
	}
	var reply messaging.Event = messages.ChargeTaken{About: p.about()}
	p.State, p.ChargeID, p.Problem = charged, answer.ID, answer.Refusal
	if answer.ID == "" {
		p.State, reply = declined, messages.ChargeDeclined{About: p.about(), Why: answer.Refusal}
	}
	if p.RefundWanted {
		return p.giveBack(ctx)
	}
	return messaging.Enqueue(ctx, p.tx, reply)
}

func (p *payment) givenBack(ctx context.Context) error {
	p.State, p.Problem = refunded, ""
	return p.giveBack(ctx)
}

// unsettled hands the payment to a person. Should its job be retried and find a charge, that is given back.
func (p *payment) unsettled(ctx context.Context, why string, refused bool) error {
	p.Problem, p.RefundWanted = why, true
	return messaging.Enqueue(ctx, p.tx, messages.ChargeUnsettled{About: p.about(), Why: why, ChargeID: p.ChargeID, Refused: refused})
}

func refundKey(orderID string, try int32) string {
	if try == 0 {
		return "refund-" + orderID
	}
	return fmt.Sprint("refund-", orderID, "-", try)
}

func chargeKey(orderID string) string { return "charge-" + orderID }
