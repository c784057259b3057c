// Package bridge lets the other packages of this module use the parts of a messaging.Bus that are not public.
package bridge

import (
	"context"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/transaction"
)

// Parts are those parts. Tx is messaging.Tx, which this package cannot import.
type Parts[Tx any] struct {
	// Name is the service's.
	Name   string
	DB     *transaction.DB
	Gate   *guard.Gate
	Dialer *broker.Dialer
	// Wrap makes the Tx that a user's function receives.
	Wrap func(*transaction.Loan) Tx
	// ServeJobs adds a runner's jobs to the bus's admin API.
	ServeJobs func(adminapi.Jobs)
	// Deliver takes one message through the inbox of a subscribed queue, with no broker, and returns its handler's error.
	Deliver func(ctx context.Context, queue string, message *broker.Delivery) error
}

// End is embedded in the bus. It adds no exported name there.
type End[Tx any] struct{ parts Parts[Tx] }

// NewEnd returns the End that offers the parts.
func NewEnd[Tx any](parts Parts[Tx]) End[Tx] { return End[Tx]{parts} }

func (e End[Tx]) cross() Parts[Tx] { return e.parts } //nolint:unused // PartsOf calls it through a generic interface

// PartsOf returns the parts of a bus.
func PartsOf[Tx any](bus interface{ cross() Parts[Tx] }) Parts[Tx] { return bus.cross() }
