-- name: Lock :exec
SELECT pg_advisory_xact_lock(hashtext('messaging_request_keys'), hashtext(sqlc.arg(key)::text || sqlc.arg(caller)::text));

-- name: Get :one
SELECT k.fingerprint, k.answer FROM messaging_request_keys k
WHERE k.key = @key AND k.caller = coalesce((SELECT a.caller FROM messaging_request_keys a WHERE a.key = @key AND a.anyones), sqlc.arg(caller)::text);

-- name: Insert :exec
-- A repeat that arrives while the first is running waits here, and then fails on the primary key.
INSERT INTO messaging_request_keys (key, caller, fingerprint, answer, aggregate_id, ages_from)
VALUES (@key, coalesce((SELECT a.caller FROM messaging_request_keys a WHERE a.key = @key AND a.anyones), sqlc.arg(caller)::text),
        @fingerprint, @answer, @aggregate_id, now() + sqlc.arg(longer)::interval);

-- name: Prune :execrows
DELETE FROM messaging_request_keys
WHERE ctid = ANY(ARRAY(
    SELECT k.ctid FROM messaging_request_keys k WHERE k.ages_from < now() - sqlc.arg(ttl)::interval
    ORDER BY k.ages_from LIMIT @max_rows FOR UPDATE SKIP LOCKED
));

-- name: LockAnswersAbout :many
SELECT key, caller FROM messaging_request_keys
WHERE aggregate_id = ANY(sqlc.arg(aggregate_ids)::text[])
   OR aggregate_id = '' AND strpos(lower(convert_from(answer, 'UTF8')), lower(sqlc.arg(subject)::text)) > 0
FOR UPDATE;

-- name: RewriteAnswer :execrows
UPDATE messaging_request_keys SET answer = @answer WHERE key = @key AND caller = @caller AND answer <> @answer;
