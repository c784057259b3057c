package messages

import "fmt"

// ToPayment makes a message a command to payment, with one effect for each order.
type ToPayment struct{ About }

// Exchange is the receiver's.
func (ToPayment) Exchange() string { return PaymentExchange }

// BusinessKey is the order's id.
func (c ToPayment) BusinessKey() string { return c.OrderID }

// Charge is answered by ChargeTaken, ChargeDeclined or ChargeUnsettled, unless a Refund gets in first.
type Charge struct {
	ToPayment
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

// Refund asks that the customer end up uncharged, whatever has happened so far. It is answered by ChargeUndone
// or ChargeUnsettled.
type Refund struct {
	ToPayment
	// Taken says that the sender has had a ChargeTaken, which a restored payment service may have forgotten.
	Taken bool `json:"taken,omitempty"`
	// Try counts from 1 the refunds that an operator has asked for after one was refused. Each goes under a new key.
	Try int32 `json:"try,omitempty"`
}

// BusinessKey tells each try from the one before.
func (r Refund) BusinessKey() string {
	if r.Try == 0 {
		return r.OrderID
	}
	return fmt.Sprint(r.OrderID, " try ", r.Try)
}

// Settle says that a person has put the money right, so that no retry of a job may move any more.
type Settle struct {
	ToPayment
	// Refunded means that they have given the money back. Otherwise they found no charge, and one that turns up is refunded.
	Refunded bool `json:"refunded,omitempty"`
}

// ChargeTaken says that the provider has the money.
type ChargeTaken struct{ About }

// ChargeDeclined says that it does not.
type ChargeDeclined struct {
	About
	Why string `json:"why,omitempty"`
}

// ChargeUndone says that no money is kept for the order, and none will be taken.
type ChargeUndone struct {
	About
	// Refunded means that money had been taken, and has been given back.
	Refunded bool `json:"refunded,omitempty"`
}

// ChargeUnsettled says that money may be kept which should not be, and that only a person can settle it.
type ChargeUnsettled struct {
	About
	Why string `json:"why"`
	// ChargeID is the provider's, if it has given one.
	ChargeID string `json:"charge_id,omitempty"`
	// Refused means that the charge is certainly kept, because the provider has refused its refund.
	Refused bool `json:"refused,omitempty"`
}

// EventType is "payment.charge".
func (Charge) EventType() string { return "payment.charge" }

// EventType is "payment.refund".
func (Refund) EventType() string { return "payment.refund" }

// EventType is "payment.settle".
func (Settle) EventType() string { return "payment.settle" }

// EventType is "charge.taken".
func (ChargeTaken) EventType() string { return "charge.taken" }

// EventType is "charge.declined".
func (ChargeDeclined) EventType() string { return "charge.declined" }

// EventType is "charge.undone".
func (ChargeUndone) EventType() string { return "charge.undone" }

// EventType is "charge.unsettled".
func (ChargeUnsettled) EventType() string { return "charge.unsettled" }
