package workflow

import (
	"cmp"
	"context"

	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow/internal/store"
)

// erase scrubs the data, the waiting messages and the history of the aggregates' workflows.
func erase(ctx context.Context, tx messaging.Tx, e messaging.Erasure) (changed int64, err error) {
	queries := store.New(tx)
	rows, err := queries.LockAllOf(ctx, e.AggregateIDs)
	for _, row := range rows {
		rewritten, rewriteErr := queries.Rewrite(ctx, store.RewriteParams{
			Kind: row.Kind, ID: row.ID, Instance: e.Scrub(row.Instance), Waiting: e.Scrub(row.Waiting), Review: string(e.Scrub([]byte(row.Review))),
		})
		changed, err = changed+rewritten, cmp.Or(err, rewriteErr, eraseHistory(ctx, queries, e, row))
	}
	return changed, err
}

func eraseHistory(ctx context.Context, queries *store.Queries, e messaging.Erasure, row store.MessagingWorkflow) error {
	lines, err := queries.History(ctx, store.HistoryParams{Kind: row.Kind, ID: row.ID, Through: row.Steps})
	for _, line := range lines {
		if clean := string(e.Scrub([]byte(line.What))); clean != line.What {
			err = cmp.Or(err, queries.RewriteStep(ctx, store.RewriteStepParams{Kind: row.Kind, ID: row.ID, Number: line.Number, What: clean}))
		}
	}
	return err
}
