package wiring

import (
	"cmp"
	"context"
	"errors"

	"example.com/orderflow/internal/guard"
)

// Work is a messaging.Work without its transaction.
type Work struct {
	Type, Name, ID, AggregateID string
	Attempt                     int
}

// The types of work.
const (
	HandlerWork = "handler"
	JobWork     = "job"
	FinishWork  = "finish"
	StepWork    = "step"
)

// Middleware is a messaging.Middleware. tx is nil for work that has no transaction.
type Middleware func(ctx context.Context, work Work, tx *Tx, next func(context.Context) error) error

var errSkipped = errors.New("a middleware returned nil without calling next, so the work was not done")

// Around runs f inside the middleware, the first outermost. None can make work that failed, or never ran, pass for done.
func (s *Service) Around(ctx context.Context, work Work, tx *Tx, f func(context.Context) error) error {
	for i := len(s.Middleware) - 1; i >= 0; i-- {
		inner := f
		f = func(ctx context.Context) error {
			result := errSkipped
			err := s.Middleware[i](ctx, work, tx, func(ctx context.Context) error {
				result = recovering(ctx, inner)
				return result
			})
			return cmp.Or(err, result)
		}
	}
	return f(ctx)
}

func recovering(ctx context.Context, f func(context.Context) error) (err error) {
	defer guard.Recover(&err)
	return f(ctx)
}
