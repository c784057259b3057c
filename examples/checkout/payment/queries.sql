-- name: LockPayment :one
-- Makes the row if need be, so that a charge and a refund that arrive together take turns.
INSERT INTO payments AS p (order_id) VALUES ($1) ON CONFLICT (order_id) DO UPDATE SET state = p.state RETURNING *;

-- name: SavePayment :exec
UPDATE payments SET state = $2, amount = $3, currency = $4, charge_id = $5, refund_wanted = $6, problem = $7, refund_try = $8, settled = $9
WHERE order_id = $1;

-- name: GetPayment :one
SELECT * FROM payments WHERE order_id = $1;
