package messaging

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/pkg/messaging/internal/crashes"
	"example.com/orderflow/pkg/messaging/internal/witness"
)

// shareTime is how long a shared transaction goes on starting handlers. Past it they are better off alone, on
// several workers. It is less than idleMargin, so the server never finds the transaction idle for too long.
const shareTime = 2 * time.Second

var errTooSlowToShare = errors.New("the handlers are too slow to share a transaction")

// supervisedTx is a consumer's transaction. Whatever a handler does in it comes back as an error, in bounded time.
type supervisedTx struct {
	*transaction
	timeout  time.Duration
	ordering *ordering
	guard    *guard.Guard
	// borrowed is the latest handler's Tx.
	borrowed borrowedTx
	// witness is nil unless the message is a suspect.
	witness *witness.Witness
	// firstHandler is when the first handler began, or zero.
	firstHandler time.Time
	// cancels end the handlers' contexts, which their AfterCommit functions may still need.
	cancels []context.CancelFunc
}

// inboxSteps is what a consumer does in its transaction, up to and including the commit.
type inboxSteps func(context.Context, *supervisedTx, []*delivery) error

// supervise runs steps in a transaction, and rolls back if they fail. blameOf says whose fault an error is.
func (s *subscriber) supervise(ctx context.Context, batch []*delivery, steps inboxSteps) error {
	if err := batch[0].unreadable; err != nil { // such a message is always alone
		return err
	}
	leave, err := s.crashes.Enter(ctx, s.queue, crashMessages(batch))
	switch {
	case errors.Is(err, crashes.ErrDied) || errors.Is(err, crashes.ErrSuspect):
		return err
	case err != nil:
		return blamedError{err, blameOutage}
	}
	defer leave()

	finish := s.observe(ctx, batch)
	err = s.db.retryCollisions(ctx, func() error { return s.transact(ctx, batch, steps) })
	finish(err)
	return err
}

func crashMessages(batch []*delivery) []crashes.Message {
	messages := make([]crashes.Message, len(batch))
	for i, d := range batch {
		messages[i] = crashes.Message{ID: d.ID, Attempt: int32(d.Attempt()), Redelivered: d.Redelivered}
	}
	return messages
}

func (s *subscriber) transact(ctx context.Context, batch []*delivery, steps inboxSteps) error {
	tx, err := s.begin(ctx, batch[0].ticket.Suspect)
	if err != nil {
		return blamedError{err, blameOutage}
	}
	defer tx.endContexts()

	err = guard.Many(func(g *guard.Guard) error {
		tx.guard = g
		return steps(ctx, tx, batch)
	})
	evidence := tx.close(err)
	if err != nil {
		return evidence.weigh(err)
	}
	tx.committed(ctx)
	return nil
}

func (s *subscriber) begin(ctx context.Context, withWitness bool) (tx *supervisedTx, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	tx = &supervisedTx{timeout: s.options.Timeout, ordering: s.ordering}
	if withWitness {
		if tx.witness, err = witness.Call(ctx, s.db.pool); err != nil {
			return nil, err
		}
	}
	tx.transaction, err = s.db.begin(ctx, s.queue, s.options.Timeout)
	if err != nil && withWitness {
		tx.witness.Close()
	}
	return tx, err
}

// handle runs a message's handler, with the whole timeout and a Tx of its own.
func (tx *supervisedTx) handle(ctx context.Context, d *delivery) error {
	if err := tx.beforeHandler(ctx); err != nil {
		return err
	}
	ctx, cancel := guard.WithTimeout(d.handlerContext(ctx), tx.timeout)
	tx.cancels = append(tx.cancels, cancel)

	borrowed := lend(tx.transaction)
	tx.borrowed = borrowed
	call := d.takeCall()
	err := tx.guard.Call(ctx, func(ctx context.Context) error { return call(ctx, borrowed) })
	leftInUse := borrowed.End()
	return cmp.Or(err, leftInUse, context.Cause(ctx))
}

func (tx *supervisedTx) beforeHandler(ctx context.Context) error {
	if !tx.firstHandler.IsZero() {
		if time.Since(tx.firstHandler) > shareTime {
			return errTooSlowToShare
		}
		return nil
	}
	if tx.witness != nil {
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		if err := tx.witness.Watch(ctx, tx.Lend()); err != nil {
			return err
		}
	}
	tx.firstHandler = time.Now()
	return nil
}

// commit is supervised too, since it runs the handlers' deferred statements and encodes their arguments.
func (tx *supervisedTx) commit(ctx context.Context) error {
	ctx, cancel := guard.WithTimeout(ctx, tx.timeout)
	defer cancel()
	return tx.guard.Call(ctx, tx.Commit)
}

func (tx *supervisedTx) close(err error) evidence {
	if handlerNeverReturned := tx.borrowed.Loan != nil && !tx.borrowed.Ended(); handlerNeverReturned {
		_ = tx.borrowed.End()
	}
	if errors.Is(err, guard.ErrAbandoned) {
		tx.Distrust()
	}
	tx.Close()
	e := evidence{handlerRan: !tx.firstHandler.IsZero(), connectionLost: tx.LostConnection()}
	if tx.witness != nil {
		e.testimony = new(tx.witness.Close())
	}
	return e
}

func (tx *supervisedTx) endContexts() {
	for _, cancel := range tx.cancels {
		cancel()
	}
}
