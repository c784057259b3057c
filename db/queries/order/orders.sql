-- name: InsertOrder :exec
INSERT INTO orders (id, reference, status, version, customer_email, customer_name, shipping_address, currency, items,
                    total_amount, created_at, updated_at, details)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13);

-- name: GetOrder :one
SELECT * FROM orders WHERE id = $1;

-- name: LockOrder :one
SELECT * FROM orders WHERE id = $1 FOR UPDATE;

-- name: UpdateOrder :exec
UPDATE orders SET status = $2, version = $3, shipping_address = $4, items = $5, total_amount = $6, updated_at = $7, details = $8 WHERE id = $1;

-- name: ListOrders :many
-- Walks back one order at a time, so that it reads no large one that it will not return.
WITH RECURSIVE page (id, n, bytes) AS (
    SELECT sqlc.arg(before)::uuid, 0, 0::bigint
    UNION ALL
    SELECT next.id, page.n + 1, page.bytes + next.size
    FROM page, LATERAL (
        SELECT o.id, octet_length(o.items::text) + octet_length(o.reference) + octet_length(o.customer_name) + octet_length(o.shipping_address)
               + octet_length(o.details) AS size
        FROM orders o
        WHERE o.id = coalesce(
            (SELECT a.id FROM orders a WHERE sqlc.arg(status)::text = '' AND a.id < page.id ORDER BY a.id DESC LIMIT 1),
            (SELECT s.id FROM orders s WHERE (s.status, s.id) < (sqlc.arg(status)::text, page.id) ORDER BY s.status DESC, s.id DESC LIMIT 1)
        ) AND sqlc.arg(status)::text IN ('', o.status)
    ) next
    WHERE page.n < sqlc.arg(max_rows)::integer AND (page.bytes < sqlc.arg(max_bytes)::bigint OR page.n < 2)
)
SELECT sqlc.embed(orders), page.bytes::bigint AS bytes FROM page JOIN orders ON orders.id = page.id WHERE page.n > 0 ORDER BY page.n;

-- name: OrdersOf :many
-- Reads the whole table. An index would be paid for by every order, and erasing is rare.
SELECT id::text FROM orders WHERE lower(customer_email) = lower(@email) ORDER BY id;

-- name: DeleteOrder :exec
DELETE FROM orders WHERE id = $1;
