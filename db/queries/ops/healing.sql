-- name: TryLock :one
SELECT pg_try_advisory_xact_lock(hashtext(@name::text));

-- name: ListQueues :many
SELECT * FROM queues ORDER BY name;

-- name: SaveQueue :exec
INSERT INTO queues (name, service, since, max_length, inbox_retention, exchanges, patterns) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (name) DO UPDATE
SET service = excluded.service, since = excluded.since, max_length = excluded.max_length, inbox_retention = excluded.inbox_retention,
    exchanges = excluded.exchanges, patterns = excluded.patterns;

-- name: GetCursor :one
SELECT coalesce((SELECT seq FROM cursors WHERE service = $1), 0)::bigint;

-- name: SetCursor :exec
INSERT INTO cursors (service, seq) VALUES ($1, $2) ON CONFLICT (service) DO UPDATE SET seq = excluded.seq;

-- name: OpenEvents :exec
INSERT INTO open_events (queue, producer, message_id, written_at, sent_at)
SELECT @queue, @producer, unnest(@message_ids::text[]), unnest(@written_at::timestamptz[]), unnest(@sent_at::timestamptz[])
ON CONFLICT (queue, message_id) DO UPDATE SET sent_at = greatest(open_events.sent_at, excluded.sent_at);

-- name: OpenLetter :exec
INSERT INTO open_events (queue, message_id, letter_id, written_at, sent_at)
SELECT unnest(@queues::text[]), message_id, id, written_at, now() FROM dead_letters WHERE id = @id
ON CONFLICT (queue, message_id) DO UPDATE SET letter_id = excluded.letter_id, sent_at = excluded.sent_at;

-- name: ListOpen :many
-- An unroutable letter has no queue. Discarding it gives the event up for all of them.
SELECT o.message_id, o.producer, o.letter_id, o.written_at, o.sent_at, EXISTS (
    SELECT FROM dead_letters d WHERE d.message_id = o.message_id
      AND (d.queue = o.queue AND d.state <> 'replayed' OR d.queue = '' AND d.state = 'discarded')
) AS accounted_for
FROM open_events o
WHERE o.queue = @queue AND o.message_id >= @start
ORDER BY o.message_id LIMIT @max_rows;

-- name: CloseEvents :exec
-- Leaves an event that was sent again after it was read.
DELETE FROM open_events o
USING (SELECT unnest(@message_ids::text[]) AS message_id, unnest(@sent_at::timestamptz[]) AS sent_at) seen
WHERE o.queue = @queue AND o.message_id = seen.message_id AND o.sent_at = seen.sent_at;

-- name: MarkSent :exec
UPDATE open_events SET sent_at = now() WHERE queue = @queue AND message_id = ANY(@message_ids::text[]);

-- name: CountOpen :many
SELECT queue, count(*) AS count FROM open_events GROUP BY queue;
