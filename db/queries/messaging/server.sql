-- name: Backend :one
-- A pooler makes up the process id that it tells its clients, so ask the server.
SELECT pg_backend_pid()::integer;

-- name: WaitsForLock :one
SELECT (cardinality(pg_blocking_pids(@backend::integer)) > 0)::boolean;

-- name: EndedTransactions :many
-- Those that have committed or rolled back, so that a query from now on sees all that they will ever show.
SELECT id::bigint FROM unnest(@ids::bigint[]) id WHERE pg_visible_in_snapshot(id::text::xid8, pg_current_snapshot());
