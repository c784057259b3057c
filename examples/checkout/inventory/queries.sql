-- name: LockOrder :one
INSERT INTO orders AS o (order_id, ended) VALUES ($1, $2)
ON CONFLICT (order_id) DO UPDATE SET ended = o.ended OR excluded.ended
RETURNING ended;

-- name: LockStock :many
-- In one order, whatever the order of the lines, so that two orders cannot deadlock.
SELECT * FROM stock WHERE sku = ANY(@skus::text[]) ORDER BY sku FOR UPDATE;

-- name: Reserve :exec
WITH lines AS (
    INSERT INTO reservations (order_id, sku, units) SELECT @order_id, unnest(@skus::text[]), unnest(@units::bigint[])
    RETURNING sku, units
)
UPDATE stock SET reserved = reserved + lines.units FROM lines WHERE stock.sku = lines.sku;

-- name: ReservedSKUs :many
SELECT sku FROM reservations WHERE order_id = $1;

-- name: Unreserve :exec
WITH lines AS (
    DELETE FROM reservations WHERE order_id = @order_id RETURNING sku, units
)
UPDATE stock
SET reserved = reserved - lines.units, on_hand = on_hand - CASE WHEN @shipped::boolean THEN lines.units ELSE 0 END
FROM lines WHERE stock.sku = lines.sku;

-- name: GetStock :one
SELECT * FROM stock WHERE sku = $1;

-- name: SetStock :one
INSERT INTO stock AS s (sku, on_hand) VALUES ($1, $2)
ON CONFLICT (sku) DO UPDATE SET on_hand = excluded.on_hand WHERE s.reserved <= excluded.on_hand
RETURNING *;
