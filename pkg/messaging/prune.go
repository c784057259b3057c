package messaging

import (
	"context"
	"fmt"
	"time"

	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	pruneEvery = time.Minute
	pruneBatch = 1000
)

// prune deletes one batch of each table's expired rows. Pending and parked outbox rows never expire.
func (b *Bus) prune(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	queries := store.New(b.pool)
	outbox, err := queries.PruneOutbox(ctx, store.PruneOutboxParams{Retention: b.config.OutboxRetention, MaxRows: pruneBatch})
	if err != nil {
		return false, fmt.Errorf("prune the outbox: %w", err)
	}
	inbox, err := queries.PruneInbox(ctx, store.PruneInboxParams{Retention: b.config.InboxRetention, MaxRows: pruneBatch})
	if err != nil {
		return false, fmt.Errorf("prune the inbox: %w", err)
	}
	return max(outbox, inbox) == pruneBatch, nil
}
