package postgres

import (
	"context"

	"example.com/orderflow/internal/postgres/internal/store"
)

// TransactionID returns the id of the transaction that tx belongs to.
func TransactionID(ctx context.Context, tx DB) (int64, error) {
	return store.New(tx).TransactionID(ctx)
}

// EndedTransactions says, of those that have ended, whether they committed.
func EndedTransactions(ctx context.Context, db DB, ids []int64) (map[int64]bool, error) {
	rows, err := store.New(db).EndedTransactions(ctx, ids)
	committed := map[int64]bool{}
	for _, row := range rows {
		committed[row.ID] = row.Committed
	}
	return committed, err
}
