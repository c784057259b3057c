package messaging

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/pkg/messaging/internal/store"
)

// EnqueueTx is [Enqueue] in a transaction of your own, on the bus's database. Commit it as usual: while the
// bus is running it notices that, and publishes within 100 ms as a rule. From a process that does not run its
// bus, the event waits for another replica's relay, which looks every two seconds.
func (b *Bus) EnqueueTx(ctx context.Context, tx pgx.Tx, event Event) error {
	return b.enqueueIn(ctx, tx, event)
}

// EnqueueSQL is [Bus.EnqueueTx] for database/sql, and so for the ORMs that are built on it.
func (b *Bus) EnqueueSQL(ctx context.Context, tx *sql.Tx, event Event) error {
	return b.enqueueIn(ctx, store.OverSQL(tx), event)
}

func (b *Bus) enqueueIn(ctx context.Context, tx store.DBTX, event Event) error {
	row, err := newOutboxRow(ctx, b.db, event)
	if err != nil {
		return err
	}
	transactionID, err := store.New(tx).EnqueueAndIdentify(ctx, store.EnqueueAndIdentifyParams(row))
	if err != nil {
		return fmt.Errorf("enqueue %s: %w", row.Type, err)
	}
	b.commits.Add(transactionID)
	return nil
}
