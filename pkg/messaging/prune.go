package messaging

import (
	"context"
	"time"

	"example.com/orderflow/internal/prune"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// pruning deletes expired rows. Pending and parked outbox rows never expire.
func pruning(db *database, outboxRetention, inboxRetention time.Duration) prune.Tables {
	queries := db.queries()
	return prune.Tables{
		"the outbox": func(ctx context.Context, limit int32) (int64, error) {
			return queries.PruneOutbox(ctx, store.PruneOutboxParams{
				Retention: outboxRetention, LongestHold: inboxRetention, MaxRows: limit,
			})
		},
		"the inbox": func(ctx context.Context, limit int32) (int64, error) {
			return queries.PruneInbox(ctx, store.PruneInboxParams{Retention: inboxRetention, MaxRows: limit})
		},
		"business keys": func(ctx context.Context, limit int32) (int64, error) {
			return queries.PruneKeys(ctx, store.PruneKeysParams{Retention: inboxRetention, MaxRows: limit})
		},
		"replicas' places": func(ctx context.Context, _ int32) (int64, error) { return queries.PrunePlaces(ctx) },
		"unfinished starts": func(ctx context.Context, limit int32) (int64, error) {
			return queries.PruneStarts(ctx, store.PruneStartsParams{Retention: inboxRetention, MaxRows: limit})
		},
	}
}
