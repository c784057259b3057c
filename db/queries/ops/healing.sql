-- name: GetCursor :one
INSERT INTO cursors AS c (service, seq, rereading) VALUES ($1, 0, true)
ON CONFLICT (service) DO UPDATE SET seq = c.seq
RETURNING *;

-- name: ListCursors :many
SELECT * FROM cursors WHERE service = ANY(@services::text[]);

-- name: SetCursor :exec
UPDATE cursors SET seq = $2, read_through = greatest(read_through, $3), rereading = $4 WHERE service = $1;

-- name: RewindCursors :exec
UPDATE cursors SET seq = least(seq, @seq), rereading = true WHERE @service::text IN ('', service);

-- name: OpenEvents :exec
INSERT INTO open_events (queue, producer, message_id, written_at, sent_at)
SELECT @queue, @producer, unnest(@message_ids::text[]), unnest(@written_at::timestamptz[]), unnest(@sent_at::timestamptz[])
ON CONFLICT (queue, message_id) DO UPDATE SET sent_at = greatest(open_events.sent_at, excluded.sent_at);

-- name: OpenLetter :exec
INSERT INTO open_events (queue, message_id, letter_id, written_at, sent_at)
SELECT unnest(@queues::text[]), message_id, id, written_at, clock_timestamp() FROM dead_letters WHERE id = @id
ON CONFLICT (queue, message_id) DO UPDATE SET letter_id = excluded.letter_id, sent_at = excluded.sent_at;

-- name: ListOpenIDs :many
SELECT message_id FROM open_events WHERE queue = @queue AND message_id >= @start ORDER BY message_id LIMIT @max_rows;

-- name: GetOpen :many
-- An unroutable letter has no queue. Discarding it gives the event up for all of them.
SELECT o.message_id, o.producer, o.letter_id, o.written_at, o.sent_at, EXISTS (
    SELECT FROM dead_letters d WHERE d.message_id = o.message_id
      AND (d.queue = o.queue AND d.state <> 'replayed' OR d.queue = '' AND d.state = 'discarded')
) AS accounted_for
FROM open_events o
WHERE o.queue = @queue AND o.message_id = ANY(@message_ids::text[])
ORDER BY o.message_id;

-- name: CloseEvents :exec
-- Leaves an event that was sent again after it was read.
DELETE FROM open_events o
USING (SELECT unnest(@message_ids::text[]) AS message_id, unnest(@sent_at::timestamptz[]) AS sent_at) seen
WHERE o.queue = @queue AND o.message_id = seen.message_id AND o.sent_at = seen.sent_at;

-- name: MarkSent :exec
UPDATE open_events SET sent_at = now() WHERE queue = @queue AND message_id = ANY(@message_ids::text[]);

-- name: CountOpen :many
SELECT queue, count(*) AS count, extract(epoch FROM now() - min(opened_at))::float8 AS oldest_seconds FROM open_events GROUP BY queue;

-- name: StillNeededFrom :one
SELECT least(c.read_through, (
    SELECT min(o.written_at) FROM open_events o WHERE o.producer = c.service AND o.queue = ANY(@queues::text[])
))::timestamptz
FROM cursors c WHERE c.service = @service;
