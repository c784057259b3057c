package messaging

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/pkg/messaging/internal/dispatch"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// inbox turns delivery at least once into an effect exactly once. It is a table in which a message's row is
// marked as processed in the commit of the handler's writes. So a copy of the message finds that mark if, and
// only if, the effect has happened. consumer.go feeds it batches, none of which holds two copies of a message.
type inbox struct {
	*subscriber
	stream  *broker.Stream
	retrier *retrier
}

// process takes a batch to its outcome. A batch is one message, unless the queue has asked to share transactions.
func (in *inbox) process(ctx context.Context, batch []*delivery) dispatch.Outcome {
	err := in.supervise(ctx, batch, applyOnce) // in a transaction, which no handler can hang or crash
	if err != nil {
		return in.retrier.afterFailure(ctx, batch, err) // a retry or a dead letter, if the message is at fault
	}
	in.ack(in.stream, batch...) // a crash before this brings them again, and they are then duplicates
	return dispatch.Done
}

// applyOnce is the transaction: the inbox rows, and then the handler of each message that is new.
func applyOnce(ctx context.Context, tx *inboxTx, batch []*delivery) error {
	if err := claim(ctx, tx, batch); err != nil {
		return fmt.Errorf("claim in the inbox: %w", err)
	}
	if err := tx.applyOptionalRules(ctx, batch); err != nil { // only for strict order and business keys
		return err
	}
	for _, d := range byAggregate(batch) {
		if d.fate != fateHandle {
			continue
		}
		if err := tx.handle(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

// claim writes the inbox rows, and marks the messages that had one as duplicates. It comes before the handlers
// so that a second copy, on another replica, waits on this insert. A SELECT would let both through.
func claim(ctx context.Context, tx *inboxTx, batch []*delivery) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	known, err := tx.queries.Claim(ctx, tx.queue, inboxRows(batch))
	for _, d := range batch {
		d.fate = fateHandle
	}
	for _, row := range known {
		d := batch[slices.IndexFunc(batch, func(d *delivery) bool { return d.ID == row.MessageID })]
		if row.Duplicate {
			d.fate = fateDuplicate
		}
		if scrub.IsAmong(row.ErasedOwners, d.aggregateID, cmp.Or(d.Owner(), tx.subscriber.db.wiring.Name)) {
			d.erase(row.Erased) // so that a late message does not bring personal data back
		}
	}
	return err
}

func inboxRows(batch []*delivery) (rows []store.InboxRow) {
	for _, d := range byID(batch) {
		rows = append(rows, store.InboxRow{MessageID: d.ID, Type: d.Type, AggregateID: d.aggregateID})
	}
	return rows
}

// Two replicas that take their locks in the same order cannot deadlock. Inbox rows are locked by id, and
// handlers lock their aggregates' rows.

func byID(batch []*delivery) []*delivery {
	return slices.SortedFunc(slices.Values(batch), func(a, b *delivery) int {
		return cmp.Compare(a.ID, b.ID)
	})
}

// byAggregate keeps each aggregate's messages in the order of their numbers, or else in the order they came.
func byAggregate(batch []*delivery) []*delivery {
	return slices.SortedStableFunc(slices.Values(batch), func(a, b *delivery) int {
		return cmp.Or(cmp.Compare(a.aggregateID, b.aggregateID), cmp.Compare(a.number, b.number))
	})
}

// applyOptionalRules applies what only some queues and events ask for: strict order, and business keys. For all
// others it runs no statement. A message that it takes out no longer has fateHandle.
func (tx *inboxTx) applyOptionalRules(ctx context.Context, batch []*delivery) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if tx.subscriber.ordering != nil {
		if err := tx.subscriber.ordering.lineUp(ctx, tx, batch); err != nil {
			return err
		}
	}
	if err := claimKeys(ctx, tx, batch); err != nil {
		return fmt.Errorf("claim business keys: %w", err)
	}

	for _, d := range batch {
		if d.fate == fateHandle && d.call == nil {
			d.passOver("this subscriber has no handler for its type")
		}
		if d.fate != fatePassedOver {
			continue
		}
		note := store.NotePassedOverParams{MessageID: d.ID, Queue: tx.queue, Why: d.passedOver}
		if err := tx.queries.NotePassedOver(ctx, note); err != nil {
			return err
		}
	}
	return nil
}

// claimKeys lets through the first message of each type and business key.
func claimKeys(ctx context.Context, tx *inboxTx, batch []*delivery) error {
	params := store.ClaimKeysParams{Queue: tx.queue}
	var keyed []*delivery
	for _, d := range byNumber(batch) {
		if d.fate == fateHandle && d.businessKey != "" {
			keyed = append(keyed, d)
			params.Types = append(params.Types, d.Type)
			params.Keys = append(params.Keys, d.businessKey)
			params.AggregateIds = append(params.AggregateIds, d.aggregateID)
		}
	}
	if keyed == nil {
		return nil
	}

	claimed, err := tx.queries.ClaimKeys(ctx, params)
	fresh := map[store.ClaimKeysRow]bool{}
	for _, key := range claimed {
		fresh[key] = true
	}
	for _, d := range keyed {
		key := store.ClaimKeysRow{Type: d.Type, Key: d.businessKey}
		if !fresh[key] {
			d.passOver("another message had its business key")
		}
		fresh[key] = false
	}
	return err
}
