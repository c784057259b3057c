// Package bridge lets package jobs use the parts of a messaging.Bus that are not public.
package bridge

import (
	"example.com/orderflow/internal/crashes"
	"example.com/orderflow/internal/transaction"
)

// Parts are what handlers and jobs share. Tx is messaging.Tx, which this package cannot import.
type Parts[Tx any] struct {
	DB   *transaction.DB
	Gate *crashes.Gate
	// Wrap makes the Tx that a user's function receives.
	Wrap func(*transaction.Loan) Tx
}

// End is embedded in the bus. It adds no exported name there.
type End[Tx any] struct{ parts Parts[Tx] }

// NewEnd returns the End that offers the parts.
func NewEnd[Tx any](parts Parts[Tx]) End[Tx] { return End[Tx]{parts} }

func (e End[Tx]) cross() Parts[Tx] { return e.parts }

// PartsOf returns the parts of a bus.
func PartsOf[Tx any](bus interface{ cross() Parts[Tx] }) Parts[Tx] { return bus.cross() }
