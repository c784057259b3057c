package messages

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
}

// ChargeTaken says that the provider has the money.
type ChargeTaken struct{ About }

// ChargeDeclined says that it does not.
type ChargeDeclined struct {
	About
	Why string `json:"why,omitempty"`
}

// ChargeUndone says that no money is kept for the order, and none will be taken.
type ChargeUndone struct{ About }

// ChargeUnsettled says that money may be kept which should not be, and that only a person can settle it.
type ChargeUnsettled struct {
	About
	Why string `json:"why"`
}

// EventType is "payment.charge".
func (Charge) EventType() string { return "payment.charge" }

// EventType is "payment.refund".
func (Refund) EventType() string { return "payment.refund" }

// EventType is "charge.taken".
func (ChargeTaken) EventType() string { return "charge.taken" }

// EventType is "charge.declined".
func (ChargeDeclined) EventType() string { return "charge.declined" }

// EventType is "charge.undone".
func (ChargeUndone) EventType() string { return "charge.undone" }

// EventType is "charge.unsettled".
func (ChargeUnsettled) EventType() string { return "charge.unsettled" }
