-- name: InsertOrder :exec
INSERT INTO orders (id, reference, status, version, customer_email, customer_name, shipping_address, currency, items,
                    total_amount, created_at, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12);

-- name: GetOrder :one
SELECT * FROM orders WHERE id = $1;

-- name: LockOrder :one
SELECT * FROM orders WHERE id = $1 FOR UPDATE;

-- name: UpdateOrder :exec
UPDATE orders SET status = $2, version = $3, shipping_address = $4, items = $5, total_amount = $6, updated_at = $7 WHERE id = $1;

-- name: ListOrders :many
SELECT * FROM orders WHERE id < @before ORDER BY id DESC LIMIT @max_rows;

-- name: ListOrdersByStatus :many
SELECT * FROM orders WHERE status = @status AND id < @before ORDER BY id DESC LIMIT @max_rows;

-- name: OrdersOf :many
-- Reads the whole table. An index would be paid for by every order, and erasing is rare.
SELECT id::text FROM orders WHERE lower(customer_email) = lower(@email) ORDER BY id;

-- name: EraseCustomer :execrows
UPDATE orders
SET customer_email = @erased, customer_name = CASE WHEN customer_name = '' THEN '' ELSE @erased END,
    shipping_address = CASE WHEN shipping_address = '' THEN '' ELSE @erased END
WHERE id = ANY(@ids::uuid[]) AND customer_email <> @erased;
