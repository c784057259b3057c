-- name: BeginOrder :one
UPDATE messaging_subscriptions s
SET ordered_since = coalesce(s.ordered_since, now()),
    was_unordered = CASE WHEN s.ordered_since IS NOT NULL THEN s.was_unordered ELSE
        EXISTS (SELECT FROM messaging_inbox i WHERE i.queue = sqlc.arg(queue))
        AND NOT EXISTS (SELECT FROM messaging_sequences q WHERE q.queue = sqlc.arg(queue))
    END
WHERE s.queue = sqlc.arg(queue)
RETURNING s.since, s.ordered_since::timestamptz AS ordered_since, s.was_unordered;

-- name: CountProcessed :one
-- The aggregate's events that the queue has had, whether or not it was taking them in order.
SELECT count(*) FROM messaging_inbox
WHERE aggregate_id = sqlc.arg(aggregate_id) AND queue = sqlc.arg(queue) AND status = 'processed'
  AND passed_over <> sqlc.arg(repeated) AND message_id <> ALL(sqlc.arg(undecided)::text[]);

-- name: LockSequences :many
INSERT INTO messaging_sequences AS s (queue, aggregate_id) SELECT sqlc.arg(queue), unnest(sqlc.arg(aggregate_ids)::text[])
ON CONFLICT (queue, aggregate_id) DO UPDATE SET handled = s.handled
RETURNING aggregate_id, handled, highest_held, recent;

-- name: SaveSequences :exec
-- Also makes due the held events whose turn has now come.
WITH saved AS (
    UPDATE messaging_sequences s SET handled = new.handled, highest_held = new.highest_held, recent = new.recent
    FROM (SELECT unnest(sqlc.arg(aggregate_ids)::text[]) AS aggregate_id, unnest(sqlc.arg(handled)::bigint[]) AS handled,
                 unnest(sqlc.arg(highest_held)::bigint[]) AS highest_held, unnest(sqlc.arg(recent)::bytea[]) AS recent) new
    WHERE s.queue = sqlc.arg(queue) AND s.aggregate_id = new.aggregate_id AND s.aggregate_id = ANY(sqlc.arg(aggregate_ids)::text[])
    RETURNING s.aggregate_id, s.handled, s.highest_held
)
UPDATE messaging_held h SET due_at = now()
FROM saved
WHERE saved.highest_held > 0 AND h.queue = sqlc.arg(queue) AND h.aggregate_id = saved.aggregate_id
  AND h.number <= saved.handled + 1 AND h.due_at IS NULL;

-- name: Hold :exec
WITH noted AS (
    UPDATE messaging_inbox i SET status = 'held', processed_at = NULL WHERE i.message_id = sqlc.arg(message_id) AND i.queue = sqlc.arg(queue)
)
INSERT INTO messaging_held (queue, message_id, aggregate_id, number, type, correlation_id, headers, body)
VALUES (sqlc.arg(queue), sqlc.arg(message_id), sqlc.arg(aggregate_id), sqlc.arg(number), sqlc.arg(type), sqlc.arg(correlation_id), sqlc.arg(headers), sqlc.arg(body))
ON CONFLICT (queue, message_id) DO UPDATE SET due_at = NULL;

-- name: Unhold :exec
DELETE FROM messaging_held WHERE queue = sqlc.arg(queue) AND message_id = ANY(sqlc.arg(message_ids)::text[]);

-- name: TakeHeld :many
WITH due AS (
    SELECT d.message_id, octet_length(d.body) AS size FROM messaging_held d
    WHERE d.queue = sqlc.arg(queue) AND d.due_at <= now() AND d.message_id <> ALL(sqlc.arg(taken)::text[])
    ORDER BY d.due_at LIMIT sqlc.arg(max_rows) FOR UPDATE SKIP LOCKED
), counted AS (
    SELECT due.message_id, sum(due.size) OVER (ROWS UNBOUNDED PRECEDING) - due.size AS bytes_before FROM due
)
UPDATE messaging_held h SET due_at = now() + sqlc.arg(lease)::interval, takings = h.takings + 1
WHERE h.queue = sqlc.arg(queue)
  AND h.message_id = ANY(ARRAY(SELECT c.message_id FROM counted c WHERE c.bytes_before < sqlc.arg(max_bytes)::bigint))
RETURNING h.message_id, h.type, h.correlation_id, h.headers, h.body, h.takings;

-- name: SkipNumbers :one
-- Returns 1 if from_number was the next, and so was skipped.
WITH skipped AS (
    UPDATE messaging_sequences s SET handled = sqlc.arg(through)
    WHERE s.queue = sqlc.arg(queue) AND s.aggregate_id = sqlc.arg(aggregate_id) AND s.handled = sqlc.arg(from_number)::bigint - 1
    RETURNING s.handled
)
SELECT count(*) FROM skipped;

-- name: ReleaseHeld :exec
UPDATE messaging_held SET due_at = now()
WHERE queue = sqlc.arg(queue) AND aggregate_id = sqlc.arg(aggregate_id) AND number <= sqlc.arg(through)::bigint + 1 AND due_at IS NULL;

-- name: ListHeld :many
SELECT h.queue, h.aggregate_id, (s.handled + 1)::bigint AS waits_for, h.first_held, h.events, h.since
FROM (
    SELECT g.queue, g.aggregate_id, min(g.number)::bigint AS first_held, count(*) AS events, min(g.held_at)::timestamptz AS since
    FROM messaging_held g WHERE g.queue = sqlc.arg(queue) AND g.aggregate_id > sqlc.arg(after) AND sqlc.arg(only_aggregate)::text IN ('', g.aggregate_id)
    GROUP BY g.queue, g.aggregate_id ORDER BY g.aggregate_id LIMIT sqlc.arg(max_rows)
) h
JOIN messaging_sequences s ON s.queue = h.queue AND s.aggregate_id = h.aggregate_id
ORDER BY h.aggregate_id;

-- name: CountHeld :one
SELECT count(*) AS events, coalesce(extract(epoch FROM now() - min(held_at)), 0)::float8 AS oldest_seconds
FROM messaging_held WHERE queue = $1;

-- name: NotePassedOver :exec
UPDATE messaging_inbox SET passed_over = sqlc.arg(why) WHERE message_id = sqlc.arg(message_id) AND queue = sqlc.arg(queue);

-- name: ClaimKeys :many
-- Returns the keys that are new. As with an id, a second claim waits for the first one's outcome.
INSERT INTO messaging_keys (queue, type, key, aggregate_id)
SELECT sqlc.arg(queue), unnest(sqlc.arg(types)::text[]), unnest(sqlc.arg(keys)::text[]), unnest(sqlc.arg(aggregate_ids)::text[]) ORDER BY 2, 3
ON CONFLICT DO NOTHING
RETURNING type, key;

-- name: PruneKeys :execrows
DELETE FROM messaging_keys
WHERE ctid = ANY(ARRAY(
    SELECT k.ctid FROM messaging_keys k WHERE k.claimed_at < now() - sqlc.arg(retention)::interval
    ORDER BY k.claimed_at LIMIT sqlc.arg(max_rows) FOR UPDATE SKIP LOCKED
));
