package notifications

import (
	"cmp"
	"context"

	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/services/notification/internal/store"
)

// Erase scrubs the unsent emails that have no job yet. The library does those that have one.
func Erase(ctx context.Context, tx messaging.Tx, e messaging.Erasure) (rows int64, err error) {
	queries := store.New(tx)
	found, err := queries.LockContents(ctx, e.AggregateIDs)
	for _, row := range found {
		changed, rewriteErr := queries.RewriteContent(ctx, store.RewriteContentParams{ID: row.ID, Content: e.Scrub(row.Content)})
		rows, err = rows+changed, cmp.Or(err, rewriteErr)
	}
	return rows, err
}
