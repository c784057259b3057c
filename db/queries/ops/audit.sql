-- name: Record :exec
INSERT INTO audit (actor, action, queue, message_ids, reason) VALUES ($1, $2, $3, $4, $5);

-- name: ListAudit :many
-- An empty filter matches everything. A search finds a message by its id or its aggregate's, or a part of the reason.
SELECT a.* FROM audit a
WHERE a.id < @before AND (@actor::text = '' OR a.actor = @actor) AND (@action::text = '' OR a.action = @action)
  AND (@queue::text = '' OR a.queue = @queue)
  AND (@search::text = '' OR strpos(lower(a.reason), lower(@search)) > 0 OR a.message_ids && ARRAY[@search::text, lower(@search)]
       OR a.message_ids && ARRAY(
           SELECT d.message_id COLLATE "default" FROM dead_letters d WHERE d.aggregate_id IN (@search::text, lower(@search))
       ))
ORDER BY a.id DESC LIMIT @max_rows;

-- name: GetAudit :one
SELECT * FROM audit WHERE id = $1;

-- name: AuditOf :many
-- In one step, a cached plan would read the whole log in the order of its ids.
SELECT * FROM audit
WHERE id = ANY(ARRAY(SELECT a.id FROM audit a WHERE a.message_ids && @message_ids::text[]))
ORDER BY id LIMIT @max_rows;

-- name: PruneAudit :execrows
DELETE FROM audit
WHERE id = ANY(ARRAY(SELECT a.id FROM audit a WHERE a.at < now() - @retention::interval LIMIT @max_rows FOR UPDATE SKIP LOCKED));
