package store

import (
	"context"
	"time"

	"example.com/orderflow/internal/postgres"
)

// Pruning deletes expired rows. Pending and parked outbox rows never expire.
func Pruning(queries *Queries, outboxRetention, inboxRetention time.Duration) postgres.Pruning {
	return postgres.Pruning{
		"the outbox": func(ctx context.Context, limit int32) (int64, error) {
			return queries.PruneOutbox(ctx, PruneOutboxParams{
				Retention: outboxRetention, LongestHold: inboxRetention, MaxRows: limit,
			})
		},
		"the inbox": func(ctx context.Context, limit int32) (int64, error) {
			return queries.PruneInbox(ctx, PruneInboxParams{Retention: inboxRetention, MaxRows: limit})
		},
		"business keys": func(ctx context.Context, limit int32) (int64, error) {
			return queries.PruneKeys(ctx, PruneKeysParams{Retention: inboxRetention, MaxRows: limit})
		},
		"replicas' places": func(ctx context.Context, _ int32) (int64, error) { return queries.PrunePlaces(ctx) },
		"unfinished starts": func(ctx context.Context, limit int32) (int64, error) {
			return queries.PruneStarts(ctx, PruneStartsParams{Retention: inboxRetention, MaxRows: limit})
		},
	}
}
