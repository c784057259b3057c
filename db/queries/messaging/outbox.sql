-- name: Enqueue :exec
-- The id is taken only if a message has been handled again, after the inbox had forgotten it.
INSERT INTO messaging_outbox (message_id, exchange, type, schema_version, aggregate_id, correlation_id, causation_id,
                              traceparent, tracestate, headers, body)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
ON CONFLICT DO NOTHING;


-- name: PlanOnce :exec
-- For this transaction, plan each statement once and by its index. Planning a claim costs more than running
-- it, and a plan made while the table was small would otherwise scan all of it for as long as it is cached.
-- The relay has a deadline of its own. The server's could fall between a publish and its mark, and send copies.
SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true),
       set_config('enable_bitmapscan', 'off', true), set_config('jit', 'off', true),
       set_config('lock_timeout', '0', true), set_config('statement_timeout', '0', true);

-- name: TakeRelayTurn :many
-- Waits for the turn, which is held until the commit.
SELECT true AS taken FROM pg_advisory_xact_lock('messaging_outbox'::regclass::oid::bigint);

-- name: ClaimOutbox :many
-- Locks due rows in the order written, and returns as many as fit in max_bytes, and at least one.
SELECT position, message_id, exchange, type, schema_version, aggregate_id, correlation_id, causation_id,
       traceparent, tracestate, headers, body, created_at, attempts
FROM (
    SELECT due.*, sum(length(due.body)) OVER (ORDER BY due.position ROWS UNBOUNDED PRECEDING) - length(due.body) AS bytes_before
    FROM (
        SELECT o.* FROM messaging_outbox o
        WHERE o.published_seq IS NULL AND o.parked_at IS NULL AND o.next_attempt_at <= now() AND o.position > @after
        ORDER BY o.position
        LIMIT @max_rows
        FOR UPDATE SKIP LOCKED
    ) due
) sized
WHERE bytes_before < @max_bytes::bigint
ORDER BY position;

-- name: LockPublishedSeq :exec
-- Held until the commit, so that numbers are drawn in commit order.
SELECT pg_advisory_xact_lock('messaging_published_seq'::regclass::oid::bigint);

-- name: CatchUpPublishedSeq :exec
-- Logical replication copies rows and leaves their sequence behind. New numbers must still be the highest.
SELECT setval('messaging_published_seq', head)
FROM (
    SELECT greatest(pruned_through, (SELECT max(published_seq) FROM messaging_outbox WHERE published_seq IS NOT NULL)) AS head
    FROM messaging_healing
) h
WHERE head > coalesce(pg_sequence_last_value('messaging_published_seq'), 0);

-- name: MarkPublished :exec
-- By id, since positions repeat if their sequence was left behind.
UPDATE messaging_outbox
SET published_at = statement_timestamp(), published_seq = nextval('messaging_published_seq'), attempts = attempts + 1
WHERE message_id = ANY(@message_ids::uuid[]);

-- name: MarkUnsent :exec
UPDATE messaging_outbox
SET attempts = attempts + 1,
    last_error = @last_error,
    next_attempt_at = statement_timestamp() + least(interval '30 seconds', interval '250 milliseconds' * 2 ^ least(attempts, 10)),
    parked_at = CASE WHEN @park::boolean THEN statement_timestamp() END
WHERE message_id = @message_id;

-- name: PruneOutbox :one
-- Looks only at the oldest rows, so that finding nothing to prune is as cheap as finding some.
WITH pruned AS (
    DELETE FROM messaging_outbox
    WHERE message_id = ANY(ARRAY(
        SELECT oldest.message_id FROM (
            SELECT o.message_id, o.published_at FROM messaging_outbox o
            WHERE o.published_seq IS NOT NULL ORDER BY o.published_seq LIMIT @max_rows
        ) oldest, messaging_healing h
        WHERE oldest.published_at < now() - @retention::interval
          AND (h.keep_from IS NULL OR oldest.published_at < greatest(h.keep_from, now() - @longest_hold::interval))
    ))
    RETURNING published_seq
), noted AS (
    UPDATE messaging_healing SET pruned_through = greatest(pruned_through, (SELECT max(published_seq) FROM pruned))
    WHERE EXISTS (SELECT FROM pruned)
)
SELECT count(*) FROM pruned;

-- name: OutboxBacklog :one
-- Counting stops at count_limit. Past it, the span of pending positions stands in for the count.
WITH pending AS NOT MATERIALIZED (
    SELECT position, created_at FROM messaging_outbox WHERE published_seq IS NULL AND parked_at IS NULL
), counted AS (
    SELECT count(*) AS n, min(created_at) AS oldest FROM (SELECT created_at FROM pending ORDER BY position LIMIT @count_limit::integer) head
)
SELECT (CASE WHEN n < @count_limit::integer THEN n ELSE (SELECT max(position) - min(position) + 1 FROM pending) END)::bigint AS pending,
       coalesce(extract(epoch FROM now() - oldest), 0)::float8 AS oldest_seconds,
       (SELECT count(*) FROM messaging_outbox WHERE parked_at IS NOT NULL) AS parked
FROM counted;
