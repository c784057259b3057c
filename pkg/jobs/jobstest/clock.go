package jobstest

import (
	"context"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/postgres"
)

// clockSQL puts functions that read one row ahead of PostgreSQL's own in the search path. A column's default was bound to
// the real function when it was declared, so it is declared again.
const clockSQL = `
CREATE SCHEMA jobstest;
CREATE UNLOGGED TABLE jobstest.clock AS SELECT pg_catalog.now() AS at;
CREATE FUNCTION jobstest.now() RETURNS timestamptz LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT at FROM jobstest.clock); END';
CREATE FUNCTION jobstest.statement_timestamp() RETURNS timestamptz LANGUAGE sql STABLE AS 'SELECT jobstest.now()';
CREATE FUNCTION jobstest.clock_timestamp() RETURNS timestamptz LANGUAGE sql STABLE AS 'SELECT jobstest.now()';
DO $$
DECLARE c record;
BEGIN
    FOR c IN SELECT table_schema, table_name, column_name FROM information_schema.columns WHERE column_default = 'now()' LOOP
        EXECUTE format('ALTER TABLE %I.%I ALTER %I SET DEFAULT jobstest.now()', c.table_schema, c.table_name, c.column_name);
    END LOOP;
    EXECUTE format('ALTER DATABASE %I SET search_path = %s, jobstest, pg_catalog', current_database(), current_setting('search_path'));
    EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database());
END
$$`

func installClock(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, clockSQL)
	if postgres.HasCode(err, pgerrcode.DuplicateSchema) { // an earlier harness has installed it
		return nil
	}
	pool.Reset() // only a new connection has the database's new settings
	return err
}

func (h *Harness) setClock(ctx context.Context, now time.Time) error {
	if !h.now.IsZero() {
		now = now.In(h.now.Location())
	}
	h.now = now.Truncate(time.Microsecond)
	_, err := h.pool.Exec(ctx, "UPDATE jobstest.clock SET at = $1", h.now)
	return err
}
