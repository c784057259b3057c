-- name: SaveReceipt :exec
INSERT INTO receipts (id, actor, kind, content) VALUES ($1, $2, $3, $4);

-- name: GetReceipt :one
SELECT content FROM receipts WHERE id = $1 AND actor = $2 AND kind = $3;

-- name: PruneReceipts :execrows
DELETE FROM receipts
WHERE id = ANY(ARRAY(SELECT r.id FROM receipts r WHERE r.created_at < now() - interval '1 day' LIMIT @max_rows FOR UPDATE SKIP LOCKED));
