-- A row whose due_at is 'infinity' belongs to the job with the same id. Any other was written by a release that
-- had a sender of its own, which may still be running, and which never takes a row that is not due.

-- name: Record :exec
-- One email per order, even if a second order.created comes under another message id.
INSERT INTO notifications (id, order_id, due_at, message_id, correlation_id, traceparent)
VALUES ($1, $2, 'infinity', $3, $4, '')
ON CONFLICT (order_id) DO NOTHING;

-- name: IsUnsent :one
SELECT EXISTS (SELECT FROM notifications WHERE id = $1 AND status <> 'sent');

-- name: MarkSent :exec
UPDATE notifications SET status = 'sent', attempts = attempts + @attempts, last_error = '' WHERE id = @id AND status <> 'sent';

-- name: MarkFailed :exec
UPDATE notifications SET status = 'failed', last_error = @last_error WHERE id = @id AND status <> 'sent';

-- name: TakeOver :many
-- Takes the rows of the earlier sender, except those that it is sending now.
UPDATE notifications n
SET due_at = 'infinity', content = NULL, status = CASE WHEN n.status = 'failed' THEN 'failed' ELSE 'pending' END
FROM (
    SELECT o.id, o.content FROM notifications o
    WHERE o.due_at < 'infinity' AND o.status <> 'sent' AND (o.status <> 'sending' OR o.due_at <= now())
    LIMIT @max_rows FOR UPDATE SKIP LOCKED
) old
WHERE n.id = old.id
RETURNING n.id, n.status, n.last_error, old.content, n.message_id, n.correlation_id, n.traceparent;

-- name: RetryFailed :many
UPDATE notifications SET status = 'pending' WHERE id = $1 AND status = 'failed' RETURNING (content IS NOT NULL)::boolean AS has_no_job;

-- name: ListNotifications :many
SELECT id, order_id, status, attempts, last_error FROM notifications WHERE id < @before ORDER BY id DESC LIMIT @max_rows;

-- name: ListForOrder :many
SELECT id, order_id, status, attempts, last_error FROM notifications WHERE order_id = @order_id AND id < @before;

-- name: ListFailed :many
SELECT id, order_id, status, attempts, last_error FROM notifications
WHERE status = 'failed' AND id < @before ORDER BY id DESC LIMIT @max_rows;

-- name: LockNotificationsOf :many
SELECT id, order_id, content, correlation_id FROM notifications WHERE order_id = ANY(@order_ids::text[]) FOR UPDATE;

-- name: RewriteNotification :execrows
UPDATE notifications SET content = $2, correlation_id = $3 WHERE id = $1 AND (content <> $2 OR correlation_id <> $3);
