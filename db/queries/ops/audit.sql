-- name: Record :exec
INSERT INTO audit (actor, action, queue, message_ids, reason) VALUES ($1, $2, $3, $4, $5);

-- name: ListAudit :many
SELECT * FROM audit WHERE id < @before AND @actor::text IN ('', actor) ORDER BY id DESC LIMIT @max_rows;

-- name: AuditOf :many
SELECT * FROM audit WHERE message_ids && @message_ids::text[] ORDER BY id LIMIT @max_rows;

-- name: PruneAudit :execrows
DELETE FROM audit
WHERE id = ANY(ARRAY(SELECT a.id FROM audit a WHERE a.at < now() - @retention::interval LIMIT @max_rows FOR UPDATE SKIP LOCKED));
