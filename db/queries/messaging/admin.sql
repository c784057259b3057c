-- name: FindOutbox :many
SELECT position, message_id, exchange, type, aggregate_id, correlation_id, causation_id, created_at,
       attempts, last_error, parked_at, published_at, published_seq
FROM messaging_outbox
WHERE message_id = @message_id OR aggregate_id = @id OR lower(correlation_id) = lower(sqlc.arg(id)::text COLLATE "C")
ORDER BY position LIMIT @max_rows;

-- name: ListPublished :many
SELECT position, message_id, exchange, type, aggregate_id, correlation_id, causation_id, created_at,
       attempts, last_error, parked_at, published_at, published_seq
FROM messaging_outbox
WHERE published_seq > @after::bigint
  AND created_at BETWEEN coalesce(sqlc.narg(written_from)::timestamptz, '-infinity') AND coalesce(sqlc.narg(written_to)::timestamptz, 'infinity')
ORDER BY published_seq LIMIT @max_rows;

-- name: ListPublishedOf :many
SELECT position, message_id, exchange, type, aggregate_id, correlation_id, causation_id, created_at,
       attempts, last_error, parked_at, published_at, published_seq
FROM messaging_outbox
WHERE aggregate_id = @aggregate_id AND published_seq > @after::bigint
  AND created_at BETWEEN coalesce(sqlc.narg(written_from)::timestamptz, '-infinity') AND coalesce(sqlc.narg(written_to)::timestamptz, 'infinity')
ORDER BY published_seq LIMIT @max_rows;

-- name: ListParked :many
SELECT position, message_id, exchange, type, aggregate_id, correlation_id, causation_id, created_at,
       attempts, last_error, parked_at, published_at, published_seq
FROM messaging_outbox
WHERE parked_at IS NOT NULL AND position > @after
ORDER BY position LIMIT @max_rows;

-- name: Unpark :execrows
UPDATE messaging_outbox SET parked_at = NULL, next_attempt_at = now() WHERE message_id = $1 AND parked_at IS NOT NULL;

-- name: DiscardParked :execrows
DELETE FROM messaging_outbox WHERE message_id = $1 AND parked_at IS NOT NULL;

-- name: GetPublished :one
SELECT position, message_id, exchange, type, schema_version, aggregate_id, correlation_id, causation_id,
       traceparent, tracestate, headers, body, created_at, attempts
FROM messaging_outbox WHERE message_id = $1 AND published_seq IS NOT NULL;

-- name: FindInbox :many
SELECT * FROM messaging_inbox
WHERE message_id = ANY(@message_ids::text[]) OR aggregate_id = sqlc.narg(aggregate_id)
ORDER BY first_seen_at LIMIT @max_rows;

-- name: ListSubscriptions :many
SELECT queue, since FROM messaging_subscriptions;

-- name: Activity :one
-- The rate comes from the last five seconds, or the last 2,000 rows where that is less.
WITH published AS (
    SELECT published_seq, published_at AS at FROM messaging_outbox WHERE published_seq IS NOT NULL ORDER BY published_seq DESC LIMIT 2000
)
SELECT now()::timestamptz AS now, pruned_through,
       greatest(pruned_through, (SELECT max(published_seq) FROM published))::bigint AS head,
       (SELECT count(*) / CASE WHEN count(*) < 2000 THEN 5 ELSE greatest(extract(epoch FROM now() - min(at)), 0.01) END
        FROM published WHERE at > now() - interval '5 seconds')::float8 AS published_per_second
FROM messaging_healing;

-- name: HandlingRates :many
-- Successes, from the same span. A failure or a duplicate leaves processed_at alone.
WITH recent AS (
    SELECT queue, updated_at, processed_at FROM messaging_inbox
    WHERE updated_at > now() - interval '5 seconds' ORDER BY updated_at DESC LIMIT 2000
), span AS (
    SELECT CASE WHEN count(*) < 2000 THEN now() - interval '5 seconds' ELSE min(updated_at) END AS start FROM recent
)
SELECT queue, (count(*) / greatest(extract(epoch FROM now() - start), 0.01))::float8 AS per_second
FROM recent, span WHERE processed_at >= start GROUP BY queue, start;
