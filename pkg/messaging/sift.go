package messaging

import (
	"context"
	"fmt"

	"example.com/orderflow/pkg/messaging/internal/store"
)

// sift applies the rules that only some queues and events ask for: strict order, and business keys. For all
// others it runs no statement. A message that it takes out no longer has fateHandle.
func (tx *inboxTx) sift(ctx context.Context, batch []*delivery) error {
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
