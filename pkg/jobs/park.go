package jobs

import (
	"context"
	"errors"
	"fmt"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging"
)

// parkedFunc is a kind's Parked function, bound to one attempt.
type parkedFunc func(context.Context, messaging.Tx) error

// park ends the attempt in one commit with parked, or without it if it fails. During an outage park gives up:
// the lease runs out, and a later attempt parks the job properly.
func (l *lease) park(ctx context.Context, e ending, parked parkedFunc) error {
	ctx, lost := context.WithCancelCause(ctx)
	defer lost(nil)
	go l.keep(ctx, lost) // the function may take longer than a lease lasts

	// A function that times out looks like an outage. It is the function's doing if that happens twice, and
	// the database serves other work after each.
	var err error
	for range 2 {
		err = l.parkWith(ctx, e, parked)
		if err == nil || errors.Is(err, ErrLeaseLost) || ctx.Err() != nil {
			return err
		}
		if !postgres.Down(err) {
			break
		}
		if outage := l.renew(ctx, nil) != nil; outage {
			return err
		}
	}
	e.Error = text.Bounded(fmt.Sprintf("%s; then its Parked function failed: %v", e.Error, err), maxError)
	return l.end(ctx, e, nil)
}

func (l *lease) parkWith(ctx context.Context, e ending, parked parkedFunc) error {
	ctx, cancel := guard.WithTimeout(ctx, l.options.Timeout)
	defer cancel()
	return guard.Run(ctx, func(ctx context.Context) error {
		return l.end(ctx, e, func(tx messaging.Tx) error { return parked(ctx, tx) })
	})
}
