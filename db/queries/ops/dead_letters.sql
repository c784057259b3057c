-- name: Park :exec
-- Another copy of a discarded letter leaves it discarded. A copy that was shed does not turn a letter that waits for an
-- operator into one that goes back by itself.
INSERT INTO dead_letters AS d
    (fingerprint, properties, body, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at)
SELECT unnest(@fingerprints::bytea[]), unnest(@properties::text[])::json, unnest(@bodies::bytea[]), unnest(@message_ids::text[]),
       unnest(@types::text[]), unnest(@aggregate_ids::text[]), unnest(@correlation_ids::text[]), unnest(@queues::text[]),
       unnest(@reasons::text[]), unnest(@errors::text[]), unnest(@attempts::integer[]), unnest(@written_at::timestamptz[])
ON CONFLICT (fingerprint) DO UPDATE
SET reason = excluded.reason, error = excluded.error, attempts = excluded.attempts, arrivals = d.arrivals + 1, parked_at = now(),
    earlier_parkings = CASE WHEN d.arrivals > 50 THEN d.earlier_parkings
        ELSE d.earlier_parkings || jsonb_build_object('at', d.parked_at, 'reason', d.reason, 'error', d.error, 'attempts', d.attempts) END,
    state = CASE d.state WHEN 'discarded' THEN d.state ELSE 'parked' END,
    resolved_at = CASE d.state WHEN 'discarded' THEN d.resolved_at END,
    resolved_by = CASE d.state WHEN 'discarded' THEN d.resolved_by ELSE '' END,
    resolved_why = CASE d.state WHEN 'discarded' THEN d.resolved_why ELSE '' END
WHERE NOT (d.state = 'parked' AND d.reason IN ('failed', 'unreadable') AND excluded.reason IN ('overflowed', 'expired'));

-- name: ListLetters :many
-- An empty filter matches everything.
SELECT * FROM letters
WHERE id < @before AND (@state::text = '' OR state = @state) AND (@queue::text = '' OR lower(queue) = lower(@queue))
  AND (@reason::text = '' OR reason = @reason) AND (@type::text = '' OR lower(type) = lower(@type))
  AND (@error::text = '' OR strpos(lower(error), lower(@error)) > 0)
  AND (@group_id::text = '' OR group_id(queue, reason, error_pattern(error, aggregate_id, message_id)) = @group_id)
  AND (@search::text = '' OR strpos(lower(concat_ws(' ', message_id, aggregate_id, correlation_id, error) COLLATE "default"), lower(@search)) > 0)
ORDER BY id DESC LIMIT @max_rows;

-- name: CountMatching :one
SELECT count(*) FROM letters
WHERE (@state::text = '' OR state = @state) AND (@queue::text = '' OR lower(queue) = lower(@queue))
  AND (@reason::text = '' OR reason = @reason) AND (@type::text = '' OR lower(type) = lower(@type))
  AND (@error::text = '' OR strpos(lower(error), lower(@error)) > 0)
  AND (@group_id::text = '' OR group_id(queue, reason, error_pattern(error, aggregate_id, message_id)) = @group_id)
  AND (@search::text = '' OR strpos(lower(concat_ws(' ', message_id, aggregate_id, correlation_id, error) COLLATE "default"), lower(@search)) > 0);

-- name: FindLetters :many
SELECT * FROM letters
WHERE id = @id OR message_id = ANY(@message_ids::text[]) OR aggregate_id = sqlc.narg(other_id)
   OR lower(correlation_id) = lower(sqlc.narg(other_id)::text COLLATE "C")
ORDER BY id LIMIT @max_rows;

-- name: GetLetters :many
SELECT * FROM letters WHERE id = ANY(@ids::bigint[]) ORDER BY id;

-- name: GetEarlierParkings :many
SELECT id, earlier_parkings FROM dead_letters WHERE id = ANY(@ids::bigint[]) AND arrivals > 1;

-- name: LockLetters :exec
-- In the order that Park locks them.
SELECT FROM dead_letters WHERE id = ANY(@ids::bigint[]) ORDER BY fingerprint FOR UPDATE;

-- name: ListShed :many
SELECT * FROM letters
WHERE state = 'parked' AND reason IN ('overflowed', 'expired') AND queue = @queue AND written_at > @not_before
ORDER BY attempts, id LIMIT @max_rows;

-- name: CountShed :one
SELECT count(*) FILTER (WHERE written_at > @not_before) AS returnable, count(*) FILTER (WHERE written_at <= @not_before) AS too_old
FROM dead_letters WHERE state = 'parked' AND reason IN ('overflowed', 'expired') AND queue = @queue;

-- name: AnyShed :one
SELECT EXISTS (SELECT FROM dead_letters WHERE state = 'parked' AND reason IN ('overflowed', 'expired'));

-- name: ListCurable :many
-- The parked letters whose work another copy may do.
SELECT * FROM letters WHERE state = 'parked' AND reason IN ('failed', 'unroutable') AND id > @after ORDER BY id LIMIT @max_rows;

-- name: ListUntold :many
SELECT * FROM letters
WHERE id = ANY(ARRAY(SELECT d.id FROM dead_letters d WHERE d.state = 'discarded' AND NOT d.told AND d.id > @after ORDER BY d.id LIMIT @max_rows))
ORDER BY id;

-- name: MarkTold :exec
UPDATE dead_letters SET told = true
WHERE id = ANY(ARRAY(SELECT d.id FROM dead_letters d WHERE d.id = ANY(@ids::bigint[]) FOR UPDATE SKIP LOCKED));

-- name: TellAgain :exec
UPDATE dead_letters SET told = false WHERE state = 'discarded' AND told;

-- name: GetContents :many
SELECT id, properties, (CASE WHEN @with_body::boolean THEN body END)::bytea AS body
FROM dead_letters WHERE id = ANY(@ids::bigint[]);

-- name: Resolve :exec
-- A letter that was sent to a queue becomes an open event, since the broker could lose that copy too.
WITH resolved AS (
    UPDATE dead_letters d SET state = @state, resolved_at = now(), resolved_by = @actor, resolved_why = @why, told = false
    WHERE d.id = ANY(@ids::bigint[])
    RETURNING d.id, d.queue, d.message_id, d.written_at
)
INSERT INTO open_events (queue, message_id, letter_id, written_at, sent_at)
SELECT DISTINCT ON (queue, message_id) queue, message_id, id, written_at, clock_timestamp() FROM resolved WHERE @sent::boolean AND queue <> ''
ON CONFLICT (queue, message_id) DO UPDATE SET letter_id = excluded.letter_id, sent_at = excluded.sent_at;

-- name: GroupLetters :many
SELECT group_id(g.queue, g.reason, g.pattern)::text AS id, g.queue, g.reason, g.pattern, g.count, g.groups, coalesce((
    SELECT min(d.parked_at) FROM dead_letters d
    WHERE d.state = 'parked' AND d.queue = g.queue AND d.reason = g.reason
      AND hashtextextended(error_pattern(d.error, d.aggregate_id, d.message_id) COLLATE "C", 0) = hashtextextended(g.pattern, 0)
), now())::timestamptz AS oldest
FROM (
    SELECT c.queue, c.reason, c.pattern, sum(c.count)::bigint AS count, count(*) OVER () AS groups
    FROM letter_counts c WHERE c.state = 'parked' GROUP BY 1, 2, 3 HAVING sum(c.count) > 0
    ORDER BY 4 DESC, 1, 2, 3 OFFSET @skip LIMIT @max_rows
) g
ORDER BY g.count DESC, g.queue, g.reason, g.pattern;

-- name: CountLetters :many
SELECT reason, sum(count)::bigint AS count FROM letter_counts WHERE state = 'parked' GROUP BY reason HAVING sum(count) > 0;

-- name: CountByCause :one
-- CountMatching, for the filters that letter_counts can answer.
SELECT coalesce(sum(count), 0)::bigint FROM letter_counts
WHERE (@state::text = '' OR state = @state) AND (@queue::text = '' OR lower(queue) = lower(@queue)) AND (@reason::text = '' OR reason = @reason)
  AND (@group_id::text = '' OR group_id(queue, reason, pattern) = @group_id);

-- name: FoldCounts :exec
-- Replaces rows with their sums, once that would save enough of them.
WITH folded AS (
    DELETE FROM letter_counts
    WHERE ctid = ANY(ARRAY(SELECT c.ctid FROM letter_counts c FOR UPDATE SKIP LOCKED))
      AND (SELECT count(*) - count(DISTINCT (a.state, a.queue, a.reason, a.pattern)) FROM letter_counts a) >= @least_saving::bigint
    RETURNING *
)
INSERT INTO letter_counts SELECT state, queue, reason, pattern, sum(count) FROM folded GROUP BY 1, 2, 3, 4 HAVING sum(count) <> 0;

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
