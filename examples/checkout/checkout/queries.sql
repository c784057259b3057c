-- name: SaveCheckout :exec
INSERT INTO checkouts (order_id, state, machine) VALUES ($1, $2, $3)
ON CONFLICT (order_id) DO UPDATE SET state = excluded.state, machine = excluded.machine;

-- name: LockCheckout :one
SELECT machine FROM checkouts WHERE order_id = $1 FOR UPDATE;

-- name: GetCheckout :one
SELECT machine FROM checkouts WHERE order_id = $1;

-- name: ListCheckouts :many
SELECT order_id, state, coalesce(machine ->> 'review', machine ->> 'oversold', '')::text AS review FROM checkouts
WHERE state IN ('running', 'review') AND state = @state AND order_id > @after
ORDER BY order_id LIMIT @max_rows;
