-- name: AddOperation :exec
INSERT INTO operations (id, actor, action, state, request, report) VALUES ($1, $2, $3, 'preview', $4, '{}');

-- name: AddItems :exec
INSERT INTO operation_items (operation, position, item, outcome, note)
SELECT @operation, unnest(@positions::integer[]), unnest(@items::text[]), unnest(@outcomes::text[]), unnest(@notes::text[]);

-- name: SaveReport :exec
UPDATE operations SET report = $2 WHERE id = $1;

-- name: DeleteOperation :exec
DELETE FROM operations WHERE id = $1;

-- name: GetOperation :one
SELECT * FROM operations WHERE id = $1 AND (state <> 'preview' OR created_at > now() - interval '1 day');

-- name: ListOperations :many
SELECT id FROM operations WHERE state = 'running' OR finished_at > @ended_after::timestamptz
ORDER BY state = 'running' DESC, created_at DESC LIMIT @max_rows;

-- name: CountFailedAgain :one
-- An item has its letter's arrivals as they were when it was replayed.
SELECT count(*) FROM operation_items i JOIN dead_letters d ON d.id = substring(i.item FROM '^{"id":"(\d+)"')::bigint
WHERE i.operation = $1 AND i.done AND i.outcome = 'replayed' AND d.arrivals > substring(i.item FROM ',"attempts":(\d+)')::integer;

-- name: ConfirmOperation :execrows
UPDATE operations SET state = 'running', reason = @reason, force = @force, report = @report WHERE id = @id AND state = 'preview';

-- name: FinishOperation :exec
UPDATE operations SET state = 'done', finished_at = now(), request = '', report = $2 WHERE id = $1;

-- name: CountItems :many
SELECT outcome, done, count(*) AS count FROM operation_items WHERE operation = $1 GROUP BY 1, 2;

-- name: ShowItems :many
-- The first so many, and as many more that were not done, so that successes cannot hide those.
SELECT i.* FROM operation_items i
WHERE i.operation = @operation AND i.done = @done AND (i.position < sqlc.arg(listed)::integer OR i.position = ANY(ARRAY(
    SELECT r.position FROM operation_items r WHERE r.operation = @operation AND r.done = @done AND r.outcome IN ('refused', 'unknown')
    ORDER BY r.position LIMIT sqlc.arg(listed)::integer
)))
ORDER BY i.position;

-- name: NextItems :many
SELECT * FROM operation_items WHERE operation = @operation AND position >= @start ORDER BY position LIMIT @max_rows;

-- name: SettleItems :exec
UPDATE operation_items i SET outcome = s.outcome, note = s.note, done = true
FROM (SELECT unnest(@positions::integer[]) AS position, unnest(@outcomes::text[]) AS outcome, unnest(@notes::text[]) AS note) s
WHERE i.operation = @operation AND i.position = s.position;

-- name: RefuseRemainingItems :exec
UPDATE operation_items SET outcome = 'refused', note = @note, done = true WHERE operation = @operation AND NOT done;

-- name: PruneOperations :execrows
-- One may have very many items, so this takes few at a time.
DELETE FROM operations
WHERE id = ANY(ARRAY(
    SELECT o.id FROM operations o WHERE o.state = 'preview' AND o.created_at < now() - interval '1 day' OR o.finished_at < now() - interval '30 days'
    LIMIT 100 FOR UPDATE SKIP LOCKED
));

-- name: ForgetOperationsNaming :exec
-- One that is running, as the erasure itself is, loses its request when it ends.
WITH running AS (
    UPDATE operations r SET reason = sqlc.arg(erased)::text WHERE r.state = 'running' AND (r.reason) ~* sqlc.arg(pattern)::text
)
DELETE FROM operations o
WHERE o.state <> 'running' AND (
    (o.reason || convert_from(o.request || o.report, 'UTF8')) ~* sqlc.arg(pattern)::text
    OR EXISTS (SELECT FROM operation_items i WHERE i.operation = o.id AND (i.item || i.note) ~* sqlc.arg(pattern)::text)
);
