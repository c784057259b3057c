-- name: Record :one
INSERT INTO audit (actor, action, queue, message_ids, reason, letter_ids, about, operation)
VALUES (@actor, @action, @queue, @message_ids, @reason, coalesce(sqlc.arg(letter_ids)::bigint[], '{}'), coalesce(sqlc.arg(about)::text[], '{}'),
        nullif(sqlc.arg(operation)::uuid, '00000000-0000-0000-0000-000000000000'))
RETURNING id;

-- name: CopyEntry :exec
INSERT INTO audit (source_id, at, actor, action, queue, message_ids, reason)
VALUES (sqlc.arg(source_id)::uuid, @at, @actor, @action, '', ARRAY[sqlc.arg(subject)::text], @reason)
ON CONFLICT DO NOTHING;

-- name: ListAudit :many
-- An empty filter matches everything. A search finds a part of the reason, a subject, what that is about, or any of the related ids.
SELECT a.id, a.at, a.actor, a.action, a.queue, a.message_ids, a.reason, a.letter_ids FROM audit a
WHERE a.id < @before AND (@actor::text = '' OR lower(a.actor) = lower(@actor)) AND (@action::text = '' OR lower(a.action) = lower(@action))
  AND (@queue::text = '' OR lower(a.queue) = lower(@queue)) AND a.at >= @since AND a.at < @until
  AND (@search::text = '' OR strpos(lower(a.reason), lower(@search)) > 0
       OR EXISTS (SELECT FROM unnest(a.message_ids || a.about) subject WHERE lower(subject) = lower(@search))
       OR a.message_ids && @related::text[]
       OR a.message_ids && ARRAY(
           SELECT d.message_id COLLATE "default" FROM dead_letters d
           WHERE lower(d.aggregate_id) = lower(sqlc.arg(search)::text COLLATE "C") OR lower(d.correlation_id) = lower(sqlc.arg(search)::text COLLATE "C")
       ))
ORDER BY a.id DESC LIMIT @max_rows;

-- name: GetAudit :one
SELECT id, at, actor, action, queue, message_ids, reason, letter_ids FROM audit WHERE id = $1;

-- name: AuditOf :many
-- In one step, a cached plan would read the whole log in the order of its ids.
SELECT id, at, actor, action, queue, message_ids, reason, letter_ids FROM audit
WHERE id = ANY(ARRAY(SELECT a.id FROM audit a WHERE a.message_ids && @message_ids::text[]))
ORDER BY id LIMIT @max_rows;

-- name: AuditOfOperation :many
SELECT action, message_ids, letter_ids FROM audit WHERE operation = sqlc.arg(operation)::uuid ORDER BY id;

-- name: PruneAudit :execrows
DELETE FROM audit
WHERE id = ANY(ARRAY(SELECT a.id FROM audit a WHERE a.at < now() - @retention::interval LIMIT @max_rows FOR UPDATE SKIP LOCKED));
