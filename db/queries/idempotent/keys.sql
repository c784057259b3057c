-- name: Lock :exec
SELECT pg_advisory_xact_lock(hashtext('messaging_request_keys'), hashtext(sqlc.arg(key)::text || CASE WHEN sqlc.arg(unnamed)::boolean THEN '' ELSE sqlc.arg(caller)::text END));

-- name: Get :one
-- Callers who have not been named may all be the same person, so each finds the keys of the others.
SELECT k.fingerprint, k.answer, k.credentials FROM messaging_request_keys k
WHERE k.key = @key AND k.caller = coalesce(
    (SELECT a.caller FROM messaging_request_keys a WHERE a.key = @key AND a.anyones),
    (SELECT u.caller FROM messaging_request_keys u WHERE sqlc.arg(unnamed)::boolean AND u.key = @key AND u.credentials IS NOT NULL),
    sqlc.arg(caller)::text
);

-- name: Insert :exec
-- A repeat that arrives while the first is running waits here, and then fails on a unique index.
INSERT INTO messaging_request_keys (key, caller, fingerprint, answer, aggregate_id, ages_from, credentials)
VALUES (@key, coalesce((SELECT a.caller FROM messaging_request_keys a WHERE a.key = @key AND a.anyones), sqlc.arg(caller)::text),
        @fingerprint, @answer, @aggregate_id, now() + sqlc.arg(longer)::interval, sqlc.narg(credentials));

-- name: Prune :execrows
DELETE FROM messaging_request_keys
WHERE ctid = ANY(ARRAY(
    SELECT k.ctid FROM messaging_request_keys k WHERE k.ages_from < now() - sqlc.arg(ttl)::interval
    ORDER BY k.ages_from LIMIT @max_rows FOR UPDATE SKIP LOCKED
));

-- name: LockAnswersAbout :many
-- It finds longer addresses too, which the caller passes over.
SELECT key, caller, aggregate_id FROM messaging_request_keys
WHERE aggregate_id = ANY(sqlc.arg(aggregate_ids)::text[])
   OR aggregate_id = '' AND strpos(lower(convert_from(answer, 'UTF8')), lower(sqlc.arg(subject)::text)) > 0
FOR UPDATE;

-- name: RewriteAnswer :execrows
UPDATE messaging_request_keys SET answer = @answer WHERE key = @key AND caller = @caller AND answer <> @answer;
