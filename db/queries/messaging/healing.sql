-- name: ReportPlace :exec
INSERT INTO messaging_places (queue, process, received, holds_from) VALUES ($1, $2, $3, $4)
ON CONFLICT (queue, process) DO UPDATE
SET received = excluded.received, holds_from = excluded.holds_from, reported_at = now();

-- name: ListPlaces :many
-- The broker takes back what a silent replica holds within about this long.
SELECT received, holds_from, (reported_at > now() - interval '15 seconds')::boolean AS alive
FROM messaging_places WHERE queue = $1;

-- name: PrunePlaces :execrows
DELETE FROM messaging_places WHERE reported_at < now() - interval '1 hour';

-- name: GetHealing :one
SELECT bookmark, bookmarked_at, bookmark_head, pruned_through FROM messaging_healing;

-- name: MoveBookmark :one
-- Returns no row if the bookmark is behind the one expected, unless that is accepted.
UPDATE messaging_healing
SET bookmark = greatest(bookmark, @expected::bigint) + 1, bookmarked_at = now(),
    bookmark_head = greatest(pruned_through, (SELECT max(published_seq) FROM messaging_outbox WHERE published_seq IS NOT NULL))
WHERE bookmark >= @expected::bigint OR @accept::boolean
RETURNING bookmark;

-- name: KeepFrom :exec
UPDATE messaging_healing SET keep_from = @since;

-- name: NoteDiscards :exec
-- A discard is remembered for as long as an attempt would be, so it moves updated_at.
INSERT INTO messaging_inbox AS i (message_id, queue, type, aggregate_id, status, attempts, discarded_at, discarded_by)
SELECT unnest(@message_ids::text[]), @queue, unnest(@types::text[]), unnest(@aggregate_ids::text[]), 'dead_lettered', 0,
       unnest(@times::timestamptz[]), unnest(@actors::text[])
ON CONFLICT (message_id, queue) DO UPDATE
SET discarded_at = excluded.discarded_at, discarded_by = excluded.discarded_by, updated_at = now()
WHERE i.status <> 'processed';

-- name: ListInbox :many
SELECT * FROM messaging_inbox WHERE message_id > @after AND queue = @queue ORDER BY message_id LIMIT @max_rows;

-- name: KnownEvents :many
SELECT message_id FROM messaging_outbox WHERE message_id = ANY(@message_ids::uuid[]);

-- name: FirstPublishedFrom :one
SELECT published_at::timestamptz FROM messaging_outbox WHERE published_seq >= @seq::bigint ORDER BY published_seq LIMIT 1;

-- name: FindTwin :one
-- The published event, if any, that says exactly this.
SELECT message_id FROM messaging_outbox
WHERE aggregate_id = @aggregate_id AND type = @type AND body = @body AND published_seq IS NOT NULL LIMIT 1;
