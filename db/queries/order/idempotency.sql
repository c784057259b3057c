-- name: InsertKey :exec
-- A repeat that arrives while the first is running waits here, then fails on the primary key.
INSERT INTO idempotency_keys (key, request_hash, response) VALUES ($1, $2, $3);

-- name: GetKey :one
SELECT request_hash, response FROM idempotency_keys WHERE key = $1;

-- name: PruneKeys :execrows
DELETE FROM idempotency_keys
WHERE key = ANY(ARRAY(
    SELECT k.key FROM idempotency_keys k WHERE k.created_at < now() - @ttl::interval AND k.key NOT LIKE 'import:%'
    ORDER BY k.created_at LIMIT @max_rows FOR UPDATE SKIP LOCKED
));

-- name: KeysOf :many
-- Every answer begins {"id":" and then has its order's id.
SELECT key FROM idempotency_keys WHERE encode(substr(response, 8, 36), 'escape') = ANY(@order_ids::text[]) FOR UPDATE;

-- name: RewriteAnswer :execrows
UPDATE idempotency_keys SET response = $2 WHERE key = $1 AND response <> $2;
