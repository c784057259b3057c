package notifications

import (
	"cmp"
	"context"

	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/services/notification/internal/store"
)

// Erase scrubs the notifications, with the emails of those that have no job yet. The library does the jobs.
func Erase(ctx context.Context, tx messaging.Tx, e messaging.Erasure) (rows int64, err error) {
	queries := store.New(tx)
	found, err := queries.LockNotificationsOf(ctx, e.AggregateIDs)
	for _, row := range found {
		changed, rewriteErr := queries.RewriteNotification(ctx, store.RewriteNotificationParams{
			ID: row.ID, Content: e.Scrub(row.Content), CorrelationID: e.CorrelationID(row.CorrelationID, row.OrderID),
		})
		rows, err = rows+changed, cmp.Or(err, rewriteErr)
	}
	return rows, err
}
