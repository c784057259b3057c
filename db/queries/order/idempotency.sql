-- name: InsertKey :exec
-- A repeat that arrives while the first is running waits here, then fails on the primary key. So does the repeat of a key
-- that has been erased.
INSERT INTO idempotency_keys (key, request_hash, response)
VALUES (coalesce((SELECT e.key FROM idempotency_keys e WHERE e.key = erased_key(sqlc.arg(key)::text)), sqlc.arg(key)::text), @request_hash, @response);

-- name: GetKey :one
SELECT request_hash, response FROM idempotency_keys WHERE key IN (sqlc.arg(key)::text, erased_key(sqlc.arg(key)::text)) LIMIT 1;

-- name: PruneKeys :execrows
DELETE FROM idempotency_keys
WHERE key = ANY(ARRAY(
    SELECT k.key FROM idempotency_keys k WHERE k.created_at < now() - @ttl::interval AND k.key NOT LIKE 'import:%'
    ORDER BY k.created_at LIMIT @max_rows FOR UPDATE SKIP LOCKED
));

-- name: KeysOf :many
-- Every answer begins {"id":" and then has its order's id.
SELECT key FROM idempotency_keys WHERE encode(substr(response, 8, 36), 'escape') = ANY(@order_ids::text[]) FOR UPDATE;

-- name: EraseKey :execrows
UPDATE idempotency_keys SET response = $2, key = CASE WHEN key ~ '^(import:)?\[erased\]:[0-9a-f]{64}$' THEN key ELSE erased_key(key) END
WHERE key = $1 AND (response <> $2 OR key !~ '^(import:)?\[erased\]:[0-9a-f]{64}$');
