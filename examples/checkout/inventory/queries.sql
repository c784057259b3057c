-- name: LockOrder :one
INSERT INTO orders AS o (order_id, ended) VALUES ($1, $2)
ON CONFLICT (order_id) DO UPDATE SET ended = o.ended OR excluded.ended
RETURNING ended;

-- name: MergeSpellings :many
SELECT sku_key(line.sku)::text AS sku, sum(line.units)::bigint AS units
FROM (SELECT unnest(@skus::text[]) AS sku, unnest(@units::bigint[]) AS units) line GROUP BY 1 ORDER BY 1;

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
SELECT * FROM stock WHERE sku = sku_key(sqlc.arg(sku)::text);

-- name: SetStock :one
INSERT INTO stock AS s (sku, on_hand) VALUES (sku_key(sqlc.arg(sku)::text), @on_hand)
ON CONFLICT (sku) DO UPDATE SET on_hand = excluded.on_hand WHERE s.reserved <= excluded.on_hand
RETURNING *;
