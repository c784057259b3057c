package messaging

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/messaging/internal/pacing"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/messaging/internal/telemetry"
)

// relay moves committed outbox rows to the broker. A row stays pending until the broker has confirmed it, so
// it is delivered at least once, and more than once whenever a confirm is lost. publisher.go runs its steps.
type relay struct {
	db      *database
	sender  *broker.Sender
	service string
	observe *telemetry.Relay
	flow    pacing.Flow
}

// step relays one batch, in one transaction.
func (r *relay) step(ctx context.Context, batch *pacing.Batch) error {
	tx, err := r.db.Open(ctx, transaction.Options{Timeout: broker.ConfirmTimeout}) // open for as long as a confirm may take
	if err != nil {
		return err
	}
	defer tx.Close() // rolls back, unless it has committed

	rows, err := r.claim(ctx, tx, batch) // locked, so no other relay takes them
	if err != nil || len(rows) == 0 {
		return err
	}
	messages := r.envelopes(rows)
	batch.Claimed(rows) // waits until the batch before has been sent, which keeps the order written

	began := time.Now()
	results := r.sender.Send(ctx, messages) // nil for each that the broker confirms, once a queue has taken it
	batch.Sent()
	r.observe.Published(ctx, rows, messages, results, began)
	if err := r.mark(ctx, tx, rows, results); err != nil {
		return err
	}
	if err := tx.Commit(ctx); err != nil { // a crash before this sends them again, under the same ids
		return fmt.Errorf("mark rows as published: %w", err)
	}
	return broker.LinkFailure(results) // so that an outage makes the relay back off
}

// claim locks the oldest pending rows. It skips those that another relay has locked, so replicas share the
// work, and a relay that dies frees its rows with its connection.
func (r *relay) claim(ctx context.Context, tx *transaction.Tx, batch *pacing.Batch) ([]store.ClaimOutboxRow, error) {
	bounds, err := batch.Bounds(ctx, queriesIn(tx)) // how many rows, once the queues have room
	if err != nil {
		return nil, err
	}
	rows, err := queriesIn(tx).ClaimOutbox(ctx, bounds)
	if err != nil {
		return nil, fmt.Errorf("claim outbox rows: %w", err)
	}
	return rows, nil
}

func (r *relay) envelopes(rows []store.ClaimOutboxRow) []broker.Outgoing {
	messages := make([]broker.Outgoing, len(rows))
	for i, row := range rows {
		messages[i] = broker.Outgoing{Message: store.Envelope(r.service, row), Exchange: row.Exchange, RoutingKey: row.Type}
	}
	return messages
}

// mark records each answer. A row that failed is tried again after a growing wait, and later rows pass it
// meanwhile. One that the broker will never take is parked for an operator. These statements go with the commit.
func (r *relay) mark(ctx context.Context, tx *transaction.Tx, rows []store.ClaimOutboxRow, results []error) error {
	queries := queriesIn(tx)
	var confirmed []uuid.UUID
	for i, row := range rows {
		if results[i] == nil {
			confirmed = append(confirmed, row.MessageID)
			continue
		}
		err := queries.MarkUnsent(ctx, store.MarkUnsentParams{
			MessageID: row.MessageID,
			LastError: text.Bounded(results[i].Error(), broker.MaxError),
			Park:      errors.Is(results[i], broker.ErrNeverAccepted),
		})
		if err != nil {
			return err
		}
	}
	// Published rows are numbered in commit order, so that reconciliation can follow them and miss none.
	if err := queries.LockPublishedSeq(ctx); err != nil {
		return err
	}
	if err := queries.CatchUpPublishedSeq(ctx); err != nil { // in case the rows were copied from another server
		return err
	}
	return queries.MarkPublished(ctx, confirmed)
}
