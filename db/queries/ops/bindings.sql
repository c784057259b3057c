-- name: ListBindings :many
SELECT * FROM bindings ORDER BY queue, exchange, pattern;

-- name: SaveBinding :exec
INSERT INTO bindings (queue, exchange, pattern, retry_queues) VALUES ($1, $2, $3, $4)
ON CONFLICT (queue, exchange, pattern) DO UPDATE SET retry_queues = excluded.retry_queues;

-- name: ForgetBinding :exec
DELETE FROM bindings WHERE queue = $1 AND exchange = $2 AND pattern = $3;

-- name: ForgetQueue :exec
WITH closed AS (DELETE FROM open_events WHERE queue = @name) DELETE FROM queues WHERE name = @name;
