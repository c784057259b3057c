package transaction

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// A transaction of its own ends all that a handler does with SET LOCAL and the like. It does not end a plain SET, a
// temporary table or a session's advisory lock, which would reach whoever takes the connection next. So the session
// ends with the transaction too, whatever the handler did.

// queueDiscard adds the statements by which PostgreSQL defines DISCARD ALL, less the two that would drop pgx's
// prepared statements. They share a round trip with the COMMIT, which also keeps a pooler on the same server connection.
func queueDiscard(batch *pgx.Batch) {
	for _, statement := range []string{
		"CLOSE ALL", "SET SESSION AUTHORIZATION DEFAULT", "RESET ROLE", "RESET ALL", "UNLISTEN *",
		"SELECT pg_catalog.pg_advisory_unlock_all()", "DISCARD TEMP", "DISCARD SEQUENCES",
	} {
		batch.Queue(statement)
	}
}

// renewSession leaves the connection as its pool made it. Its transaction must have ended.
func (t *Tx) renewSession(ctx context.Context) error {
	if !t.sessionDiscarded {
		batch := &pgx.Batch{}
		queueDiscard(batch)
		if err := t.conn.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
	}
	config := t.db.poolConfig
	if hook := config.ConnConfig.AfterConnect; hook != nil {
		if err := hook(ctx, t.conn.PgConn()); err != nil {
			return err
		}
	}
	if config.AfterConnect != nil {
		return config.AfterConnect(ctx, t.conn)
	}
	return nil
}
