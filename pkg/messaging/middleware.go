package messaging

import (
	"context"

	"example.com/orderflow/internal/wiring"
)

// WorkType says what a [Middleware] is wrapping.
type WorkType string

// The types of work. A job's Finish runs inside its job, and a step inside the handler or the Finish that brings its message.
const (
	// HandlerWork is a message's handler. Its Name is the event's type.
	HandlerWork WorkType = wiring.HandlerWork
	// JobWork is one attempt of a job, which has no transaction. Its Name is the job's kind.
	JobWork WorkType = wiring.JobWork
	// FinishWork is the transaction that ends a job.
	FinishWork WorkType = wiring.FinishWork
	// StepWork is one step of a workflow. Its Name is the workflow's kind.
	StepWork WorkType = wiring.StepWork
)

// Work is what is running. [Header] reads its headers from the context.
type Work struct {
	Type WorkType
	Name string
	// ID is that of the message or the job. For a step it is the name of the message.
	ID          string
	AggregateID string
	// Attempt counts from 1. It is 0 for a step.
	Attempt int
	// Tx is the transaction that the work runs in. It is nil for JobWork.
	Tx Tx
}

// Middleware wraps work, to take a tenant's role, report errors or measure time. It must call next once, which returns the work's
// error, or its panic as an error. The work fails if either next or the middleware does. For a step, next also returns the
// mistake of a rule whose message goes to review.
type Middleware func(ctx context.Context, work Work, next func(context.Context) error) error

// Use wraps every handler, job and workflow step of the service. The first that you add is the outermost. Call it before Run.
//
// A role that a middleware takes also applies to Enqueue, jobs.Add and a workflow's step, so it needs rights to their tables.
func (b *Bus) Use(middleware Middleware) {
	service := b.db.wiring
	service.Middleware = append(service.Middleware, func(ctx context.Context, w wiring.Work, tx *wiring.Tx, next func(context.Context) error) error {
		work := Work{Type: WorkType(w.Type), Name: w.Name, ID: w.ID, AggregateID: w.AggregateID, Attempt: w.Attempt}
		if tx != nil {
			work.Tx = userTx{statements: tx.Transaction.(statements), wiring: tx, db: b.db, queue: noQueue}
		}
		return middleware(ctx, work, next)
	})
}
