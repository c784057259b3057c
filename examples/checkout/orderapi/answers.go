package orderapi

import (
	"context"
	"math"
	"time"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/workflow"
)

// OrderPaid answers a Pay whose key has paid the order.
type OrderPaid struct{}

// OrderNotPaid answers a Pay that has not, and never will.
type OrderNotPaid struct{ Reason string }

// OrderClosed answers a Cancel. The order is cancelled, unless someone else had paid it.
type OrderClosed struct{}

// Callers carry out Pay and Cancel for a workflow. They give up after 12 hours.
func (o Client) Callers() []workflow.Caller {
	pay := func(ctx context.Context, a jobs.Attempt[Pay]) (workflow.Message, error) {
		obstacle, err := o.pay(ctx, a.Job, a.ID)
		if obstacle != "" {
			return OrderNotPaid{Reason: obstacle}, err
		}
		return OrderPaid{}, err
	}
	cancel := func(ctx context.Context, a jobs.Attempt[Cancel]) (workflow.Message, error) {
		return OrderClosed{}, o.cancel(ctx, a.Job)
	}
	options := jobs.Options{MaxAttempts: math.MaxInt32, TimeLimit: 12 * time.Hour, LongestWait: 30 * time.Second}
	return []workflow.Caller{workflow.Do(pay, options), workflow.Do(cancel, options)}
}
