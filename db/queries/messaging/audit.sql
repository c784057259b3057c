-- name: AddAuditEntry :exec
INSERT INTO messaging_audit (id, actor, action, aggregate_id, reason) VALUES ($1, $2, $3, $4, $5);

-- name: ListAuditEntries :many
SELECT id, at, actor, action, aggregate_id, reason FROM messaging_audit ORDER BY id LIMIT sqlc.arg(max_rows);

-- name: DeleteAuditEntries :exec
DELETE FROM messaging_audit WHERE id = ANY(sqlc.arg(ids)::uuid[]);
