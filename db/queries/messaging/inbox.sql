-- name: ClaimInbox :many
-- Returns the messages that were processed already, or whose aggregate has been erased. A new row says 'processed' from
-- the start, because nobody sees it unless the handler's writes commit too.
WITH claimed AS (
    INSERT INTO messaging_inbox AS i (message_id, queue, type, aggregate_id, status, processed_at)
    SELECT unnest(@message_ids::text[]), @queue, unnest(@types::text[]), unnest(@aggregate_ids::text[]), 'processed', now()
    ON CONFLICT (message_id, queue) DO UPDATE
    SET status = 'processed',
        duplicates = i.duplicates + (i.status = 'processed')::integer,
        attempts = i.attempts + (i.status IN ('retrying', 'dead_lettered'))::integer,
        processed_at = coalesce(i.processed_at, now()),
        retry_at = NULL,
        updated_at = now()
    RETURNING message_id, aggregate_id, duplicates
), noted AS (
    SELECT c.message_id, c.duplicates > 0 AS duplicate,
           (SELECT e.fields FROM messaging_erased e WHERE e.aggregate_id = c.aggregate_id) AS erased,
           (SELECT e.owners FROM messaging_erased e WHERE e.aggregate_id = c.aggregate_id) AS erased_owners
    FROM claimed c
)
SELECT message_id, duplicate::boolean, erased::text[], erased_owners::text[] FROM noted WHERE duplicate OR erased IS NOT NULL;

-- name: ClaimOneInInbox :many
-- ClaimInbox for one message. Without arrays it is planned only once, which makes the default consumer 29% faster.
INSERT INTO messaging_inbox AS i (message_id, queue, type, aggregate_id, status, processed_at)
VALUES (@message_id, @queue, @type, @aggregate_id, 'processed', now())
ON CONFLICT (message_id, queue) DO UPDATE
SET status = 'processed',
    duplicates = i.duplicates + (i.status = 'processed')::integer,
    attempts = i.attempts + (i.status IN ('retrying', 'dead_lettered'))::integer,
    processed_at = coalesce(i.processed_at, now()),
    retry_at = NULL,
    updated_at = now()
RETURNING i.message_id, (i.duplicates > 0)::boolean AS duplicate,
          (SELECT e.fields FROM messaging_erased e WHERE e.aggregate_id = i.aggregate_id)::text[] AS erased,
          (SELECT e.owners FROM messaging_erased e WHERE e.aggregate_id = i.aggregate_id)::text[] AS erased_owners;

-- name: RecordFailure :exec
-- Never overwrites 'processed': another replica may have succeeded with a second copy meanwhile.
INSERT INTO messaging_inbox AS i (message_id, queue, type, aggregate_id, aggregate_owner, status, last_error, retry_at)
VALUES (@message_id, @queue, @type, @aggregate_id, @aggregate_owner, @status, @last_error,
        CASE WHEN @status = 'retrying' THEN now() + @delay::interval END)
ON CONFLICT (message_id, queue) DO UPDATE
SET status = excluded.status, last_error = excluded.last_error, retry_at = excluded.retry_at, aggregate_owner = excluded.aggregate_owner,
    attempts = i.attempts + (i.status <> 'held')::integer, updated_at = now()
WHERE i.status <> 'processed';

-- name: PruneInbox :one
WITH pruned AS (
    DELETE FROM messaging_inbox
    WHERE ctid = ANY(ARRAY(
        SELECT i.ctid FROM messaging_inbox i
        WHERE i.updated_at < now() - @retention::interval
        ORDER BY i.updated_at LIMIT @max_rows FOR UPDATE SKIP LOCKED
    ))
    RETURNING updated_at
), noted AS (
    UPDATE messaging_healing SET inbox_pruned_through = greatest(inbox_pruned_through, (SELECT max(updated_at) FROM pruned))
    WHERE EXISTS (SELECT FROM pruned)
)
SELECT count(*) FROM pruned;

-- name: InboxForgetsThrough :one
-- The newest row that has been pruned, or that is older than the age given and so may soon be.
SELECT coalesce(greatest(inbox_pruned_through, (
    SELECT max(i.updated_at) FROM messaging_inbox i WHERE i.updated_at < now() - @age::interval
)), 'epoch')::timestamptz
FROM messaging_healing;

-- name: RegisterSubscriptions :exec
INSERT INTO messaging_subscriptions (queue) SELECT unnest(@queues::text[]) ON CONFLICT DO NOTHING;
