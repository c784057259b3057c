-- name: TransactionID :one
SELECT pg_current_xact_id()::text::bigint;

-- name: EndedTransactions :many
-- Those that have committed or rolled back, so that a query from now on sees all that they will ever show.
SELECT id::bigint, coalesce(pg_xact_status(id::text::xid8) = 'committed', false)::boolean AS committed
FROM unnest(@ids::bigint[]) id WHERE pg_visible_in_snapshot(id::text::xid8, pg_current_snapshot());
