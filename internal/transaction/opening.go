package transaction

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// The first statement of a borrower travels with the BEGIN, and with the library's statements that were held back,
// wherever pgx treats it in a batch as it would alone. That saves a round trip.

// canOpenWith reports whether a statement with these arguments may be sent by openWith. The loan must have been entered.
func (t *Tx) canOpenWith(args []any) bool {
	if t.begun || t.failed != nil || t.db.poolConfig.ConnConfig.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return false
	}
	if mayBeSeveralStatements := len(args) == 0; mayBeSeveralStatements {
		return false
	}
	switch args[0].(type) {
	case pgx.QueryExecMode, pgx.QueryResultFormats, pgx.QueryResultFormatsByOID, pgx.QueryRewriter:
		return false
	}
	// pgx prepares a statement ahead of its batch, and a user's held-back statement may create the table that it needs.
	isUsers := func(statement *pgx.QueuedQuery) bool { return markOf(statement) == "" }
	t.queueing.Lock()
	defer t.queueing.Unlock()
	return !slices.ContainsFunc(t.queued, isUsers)
}

// openWith begins the transaction, and returns results in which the statement's own is next.
func (t *Tx) openWith(ctx context.Context, sql string, args []any) pgx.BatchResults {
	if err := t.connect(ctx); err != nil {
		return failedBatch{err}
	}
	batch := t.takeQueued()
	heldBack := batch.Len()
	batch.Queue(sql, args...)
	results := t.conn.SendBatch(ctx, batch)
	for range heldBack {
		if _, t.failed = results.Exec(); t.failed != nil {
			_ = results.Close()
			return failedBatch{t.failed}
		}
	}
	return results
}
