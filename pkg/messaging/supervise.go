package messaging

import (
	"context"
	"errors"
	"time"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/messaging/internal/starts"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// shareTime is how long a shared transaction goes on starting handlers. Past it they are better off alone, on
// several workers. It is less than transaction.IdleMargin, so the server never finds the transaction idle for too long.
const shareTime = 2 * time.Second

var errTooSlowToShare = errors.New("the handlers are too slow to share a transaction")

// inboxTx is a consumer's transaction. Whatever a handler does in it comes back as an error, in bounded time.
type inboxTx struct {
	*transaction.Supervised
	subscriber *subscriber
	queue      string
	queries    *store.Queries
}

// inboxSteps is what a consumer does in its transaction, up to the commit.
type inboxSteps func(context.Context, *inboxTx, []*delivery) error

// supervise runs steps in a transaction and commits it. transaction.BlameOf says whose fault an error is.
func (s *subscriber) supervise(ctx context.Context, batch []*delivery, steps inboxSteps) error {
	if err := batch[0].unreadable; err != nil { // such a message is always alone
		return err
	}
	leave, err := s.starts.Enter(ctx, s.queue, startsOf(batch))
	switch {
	case errors.Is(err, guard.ErrCulprit) || errors.Is(err, starts.ErrSuspect):
		return err
	case err != nil:
		return transaction.Outage(err)
	}
	defer leave()

	finish := s.observe(ctx, batch)
	supervision := transaction.Supervision{Timeout: s.options.Timeout, Probe: batch[0].ticket.Suspect}
	err = s.db.Supervise(ctx, supervision, func(tx *transaction.Supervised) error {
		return steps(ctx, &inboxTx{Supervised: tx, subscriber: s, queue: s.queue, queries: queriesIn(tx.Tx)}, batch)
	})
	finish(err)
	return err
}

func startsOf(batch []*delivery) []starts.Message {
	messages := make([]starts.Message, len(batch))
	for i, d := range batch {
		messages[i] = starts.Message{ID: d.ID, Attempt: int32(d.Attempt()), Redelivered: d.Redelivered}
	}
	return messages
}

// handle runs a message's handler.
func (tx *inboxTx) handle(ctx context.Context, d *delivery) error {
	if tx.SinceFirstCall() > shareTime {
		return errTooSlowToShare
	}
	call := d.takeCall()
	return tx.Call(d.handlerContext(ctx), func(ctx context.Context, handle *transaction.Handle) error {
		own := tx.subscriber.db.wrap(handle, tx.queue)
		own.wiring.Origin = lineage.OriginOfMessage(tx.queue, d.ID, d.Time())
		work := wiring.Work{Type: wiring.HandlerWork, Name: d.Type, ID: d.ID, AggregateID: d.aggregateID, Attempt: d.Attempt()}
		return own.wiring.Service.Around(ctx, work, own.wiring, func(ctx context.Context) error { return call(ctx, own) })
	})
}
