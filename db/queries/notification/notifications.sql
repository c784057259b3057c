-- name: RecordDue :exec
-- One email per order, even if a second order.created comes under another message id.
INSERT INTO notifications (id, order_id, content, message_id, correlation_id, traceparent)
VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (order_id) DO NOTHING;

-- name: Claim :one
-- Takes the email that has been due longest: a pending one, or one whose sender let its lease run out.
WITH claimed AS (
    UPDATE notifications
    SET status = 'sending', attempts = attempts + 1, due_at = now() + @lease::interval
    WHERE id = (
        SELECT n.id FROM notifications n WHERE n.status IN ('pending', 'sending') AND n.due_at <= now()
        ORDER BY n.due_at LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING id, order_id, attempts, queued_at, content, message_id, correlation_id, traceparent
), started AS (
    INSERT INTO attempts (notification_id, attempt) SELECT id, attempts FROM claimed
)
SELECT * FROM claimed;

-- name: Finish :exec
-- Only the holder of the current lease may record a failure. A success stands whoever reports it.
WITH finished AS (
    UPDATE attempts SET finished_at = now(), error = @error WHERE notification_id = @id AND attempt = @attempt
)
UPDATE notifications n
SET status = @status, last_error = @error, due_at = now() + @delay::interval,
    content = CASE WHEN @status <> 'sent' THEN n.content END
WHERE n.id = @id AND (n.status = 'sending' AND n.attempts = @attempt OR @status = 'sent');

-- name: RetryFailed :execrows
UPDATE notifications SET status = 'pending', due_at = now(), queued_at = now() WHERE id = $1 AND status = 'failed';

-- name: ListNotifications :many
SELECT id, order_id, status, attempts, last_error FROM notifications WHERE id < @before ORDER BY id DESC LIMIT @max_rows;

-- name: ListForOrder :many
SELECT id, order_id, status, attempts, last_error FROM notifications WHERE order_id = @order_id AND id < @before;

-- name: ListFailed :many
SELECT id, order_id, attempts, last_error FROM notifications
WHERE status = 'failed' AND id < @before ORDER BY id DESC LIMIT @max_rows;
