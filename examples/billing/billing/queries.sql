-- name: Subscribe :execrows
INSERT INTO subscriptions (tenant, amount, currency, webhook_url, secret) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING;

-- name: GetSubscription :one
SELECT s.*, EXISTS (SELECT FROM invoices i WHERE i.tenant = s.tenant AND i.status = 'overdue') AS suspended FROM subscriptions s WHERE s.tenant = $1;

-- name: RaiseFirstInvoice :one
INSERT INTO invoices (tenant, period, amount, currency) SELECT s.tenant, s.since, s.amount, s.currency FROM subscriptions s WHERE s.tenant = $1 RETURNING *;

-- name: RaiseInvoices :many
-- Bills some of the tenants who are not suspended, and have no invoice for the period yet.
INSERT INTO invoices (tenant, period, amount, currency)
SELECT s.tenant, sqlc.arg(period), s.amount, s.currency FROM subscriptions s
WHERE s.tenant > sqlc.arg(after) AND s.since < sqlc.arg(period)
  AND NOT EXISTS (SELECT FROM invoices i WHERE i.tenant = s.tenant AND (i.status = 'overdue' OR i.period = sqlc.arg(period)))
ORDER BY s.tenant LIMIT sqlc.arg(max_rows)
RETURNING *;

-- name: ListInvoices :many
SELECT * FROM invoices WHERE tenant = $1 ORDER BY period DESC LIMIT 120;

-- name: HasInvoice :one
SELECT EXISTS (SELECT FROM invoices WHERE id = $1);

-- name: SetStatus :exec
-- Events can arrive in any order, and a paid invoice stays paid.
UPDATE invoices SET status = $2 WHERE id = $1 AND status <> 'paid';
