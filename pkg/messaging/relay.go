package messaging

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/text"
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
	// leftOpen belongs to unmarked.go.
	leftOpen atomic.Pointer[unmarked]
}

// step relays one batch. Its rows are claimed and marked in one transaction.
func (r *relay) step(ctx context.Context, batch *pacing.Batch) error {
	sent, err := r.resume(ctx)
	if err != nil {
		return err
	}
	rows, err := r.claim(ctx, sent, batch) // locked, so no other relay takes them
	if err != nil {
		return errors.Join(err, r.mark(ctx, sent))
	}
	if len(rows) > 0 {
		sent.add(rows, r.send(ctx, batch, rows))
	}
	if batch.IsAlone() && sent.canWait() {
		r.leaveOpen(sent)
		return nil
	}
	return r.mark(ctx, sent)
}

// send returns nil for each row that the broker confirms, which it does once a queue has taken it.
func (r *relay) send(ctx context.Context, batch *pacing.Batch, rows []store.ClaimOutboxRow) []error {
	messages := r.envelopes(rows)
	batch.Claimed(rows) // waits until the batch before has been sent, which keeps the order written
	began := time.Now()
	results := r.sender.Send(ctx, messages)
	batch.Sent()
	r.observe.Published(ctx, rows, messages, results, began)
	return results
}

// claim locks the oldest pending rows. It skips those that another relay has locked, so replicas share the
// work, and a relay that dies frees its rows with its connection.
func (r *relay) claim(ctx context.Context, sent *unmarked, batch *pacing.Batch) ([]store.ClaimOutboxRow, error) {
	queries := queriesIn(sent.tx)
	bounds, err := batch.Bounds(ctx, queries) // how many rows, once the queues have room
	if err != nil {
		return nil, err
	}
	bounds.Sent = sent.ids()
	rows, err := queries.ClaimOutbox(ctx, bounds)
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

// mark commits the broker's answers. A crash before that sends the rows again, under the same ids.
func (r *relay) mark(ctx context.Context, sent *unmarked) error {
	defer sent.tx.Close() // rolls back, unless it has committed
	if len(sent.rows) == 0 {
		return nil
	}
	if err := recordAnswers(ctx, queriesIn(sent.tx), sent.rows, sent.results); err != nil {
		return err
	}
	if err := sent.tx.Commit(ctx); err != nil {
		return fmt.Errorf("mark rows as published: %w", err)
	}
	return broker.LinkFailure(sent.results) // so that an outage makes the relay back off
}

// recordAnswers has a row that failed tried again after a growing wait, and later rows pass it meanwhile. One that the
// broker will never take is parked for an operator. These statements go with the commit.
func recordAnswers(ctx context.Context, queries *store.Queries, rows []store.ClaimOutboxRow, results []error) error {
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
