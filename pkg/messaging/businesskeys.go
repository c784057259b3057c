package messaging

import (
	"context"

	"example.com/orderflow/pkg/messaging/internal/store"
)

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
