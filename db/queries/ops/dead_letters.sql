-- name: Park :exec
INSERT INTO dead_letters AS d
    (fingerprint, envelope, body, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
ON CONFLICT (fingerprint) DO UPDATE
SET state = 'parked', reason = excluded.reason, error = excluded.error, attempts = excluded.attempts,
    arrivals = d.arrivals + 1, parked_at = now(), resolved_at = NULL, resolved_by = '';

-- name: ListLetters :many
-- An empty filter matches everything.
SELECT id, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at, state, arrivals, parked_at,
       resolved_at, resolved_by, length(body)::integer AS size
FROM dead_letters
WHERE id < @before AND @state::text IN ('', state) AND @queue::text IN ('', queue) AND @reason::text IN ('', reason)
  AND @type::text IN ('', type) AND strpos(error, @error::text) > 0
ORDER BY id DESC LIMIT @max_rows;

-- name: FindLetters :many
SELECT id, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at, state, arrivals, parked_at,
       resolved_at, resolved_by, length(body)::integer AS size
FROM dead_letters
WHERE id = @id OR message_id = ANY(@message_ids::text[]) OR aggregate_id = sqlc.narg(other_id) OR correlation_id = sqlc.narg(other_id)
ORDER BY id LIMIT @max_rows;

-- name: ListShed :many
SELECT id, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at, state, arrivals, parked_at,
       resolved_at, resolved_by, length(body)::integer AS size
FROM dead_letters
WHERE state = 'parked' AND reason IN ('overflowed', 'expired') AND queue = @queue AND written_at > @not_before
ORDER BY id LIMIT @max_rows;

-- name: AnyShed :one
SELECT EXISTS (SELECT FROM dead_letters WHERE state = 'parked' AND reason IN ('overflowed', 'expired'));

-- name: GetContents :many
SELECT id, envelope, body FROM dead_letters WHERE id = ANY(@ids::bigint[]) ORDER BY id;

-- name: Resolve :exec
-- A letter that has died again since it was read stays parked. One that was sent to a queue becomes an
-- open event, since the broker could lose that copy too.
WITH resolved AS (
    UPDATE dead_letters d SET state = @state, resolved_at = now(), resolved_by = @actor
    FROM (SELECT unnest(@ids::bigint[]) AS id, unnest(@arrivals::integer[]) AS arrivals) seen
    WHERE d.id = seen.id AND d.arrivals = seen.arrivals
    RETURNING d.id, d.queue, d.message_id, d.written_at
)
INSERT INTO open_events (queue, message_id, letter_id, written_at, sent_at)
SELECT DISTINCT ON (queue, message_id) queue, message_id, id, written_at, now() FROM resolved WHERE @sent::boolean AND queue <> ''
ON CONFLICT (queue, message_id) DO UPDATE SET letter_id = excluded.letter_id, sent_at = excluded.sent_at;

-- name: GroupLetters :many
SELECT queue, reason, left(split_part(error, E'\n', 1), 120)::text AS error, count(*) AS count, min(parked_at)::timestamptz AS oldest
FROM dead_letters WHERE state = 'parked' GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT @max_rows;

-- name: CountLetters :many
SELECT reason, count(*) AS count FROM dead_letters WHERE state = 'parked' GROUP BY reason;

-- name: PruneLetters :execrows
-- Keeps a letter that an open event may need another copy of, for as long as one could be sent.
DELETE FROM dead_letters
WHERE id = ANY(ARRAY(
    SELECT d.id FROM dead_letters d WHERE d.state <> 'parked' AND d.resolved_at < now() - @retention::interval
      AND NOT EXISTS (
          SELECT FROM open_events o JOIN queues q ON q.name = o.queue WHERE o.letter_id = d.id AND o.written_at > now() - q.inbox_retention
      )
    LIMIT @max_rows FOR UPDATE SKIP LOCKED
));
