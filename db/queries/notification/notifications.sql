-- Each row belongs to the job with the same id. Its due_at is 'infinity' to say so.

-- name: Record :exec
-- One email per order, even if a second order.created comes under another message id.
INSERT INTO notifications (id, order_id, due_at, message_id)
VALUES ($1, $2, 'infinity', $3)
ON CONFLICT (order_id) DO NOTHING;

-- name: IsUnsent :one
SELECT EXISTS (SELECT FROM notifications WHERE id = $1 AND status <> 'sent');

-- name: MarkSent :exec
UPDATE notifications SET status = 'sent', attempts = attempts + @attempts, last_error = '' WHERE id = @id AND status <> 'sent';

-- name: MarkFailed :exec
UPDATE notifications SET status = 'failed', last_error = @last_error WHERE id = @id AND status <> 'sent';

-- name: ListNotifications :many
SELECT id, order_id, status, attempts, last_error FROM notifications WHERE id < @before ORDER BY id DESC LIMIT @max_rows;

-- name: ListForOrder :many
SELECT id, order_id, status, attempts, last_error FROM notifications WHERE order_id = @order_id AND id < @before;
