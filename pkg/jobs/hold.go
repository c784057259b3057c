package jobs

import (
	"context"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/messaging"
)

// Pause keeps the destination's jobs of T's kind from starting, until [Resume] or an operator lets them go. Operators see why.
func Pause[T Job](ctx context.Context, tx messaging.Tx, destination, why string) error {
	var job T
	hold := store.HoldParams{Kind: job.JobKind(), Destination: destination, Actor: "the service", Reason: text.Bounded(why, maxError)}
	_, err := store.New(tx).Hold(ctx, hold)
	return err
}

// Resume undoes [Pause], or an operator's pause of the same destination.
func Resume[T Job](ctx context.Context, tx messaging.Tx, destination string) error {
	var job T
	announce(tx, wiring.Job{})
	_, err := store.New(tx).EndHold(ctx, store.EndHoldParams{Kind: job.JobKind(), Destination: destination})
	return err
}
