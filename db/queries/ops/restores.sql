-- name: GetBookmark :one
SELECT coalesce((SELECT bookmark FROM services WHERE name = $1), 0)::bigint;

-- name: SaveBookmark :exec
INSERT INTO services AS s (name, bookmark) VALUES ($1, $2)
ON CONFLICT (name) DO UPDATE SET bookmark = greatest(s.bookmark, excluded.bookmark);

-- name: NoteRestore :execrows
-- Changes nothing if this one is known, and no pass has acted on it yet.
INSERT INTO restores AS r (service, went_back_to, head) VALUES ($1, $2, $3)
ON CONFLICT (service) DO UPDATE
SET noticed_at = now(), went_back_to = least(r.went_back_to, excluded.went_back_to), head = least(r.head, excluded.head),
    rewound = false, refill = false
WHERE r.rewound OR excluded.went_back_to <> r.went_back_to;

-- name: ListRestores :many
SELECT * FROM restores ORDER BY service;

-- name: MarkRewound :exec
WITH forgotten AS (DELETE FROM restore_searches s WHERE s.service = @service)
UPDATE restores r SET rewound = true WHERE r.service = @service AND r.noticed_at = @noticed_at;

-- name: AllowRefill :execrows
UPDATE restores SET refill = true WHERE service = $1;

-- name: CloseRestore :exec
DELETE FROM restores WHERE service = $1 AND noticed_at = $2;

-- name: CountSentBefore :many
SELECT queue, count(*) AS count FROM open_events WHERE queue = ANY(@queues::text[]) AND sent_at < @before GROUP BY queue;

-- name: ListSentBefore :many
SELECT message_id FROM open_events WHERE queue = @queue AND sent_at < @before LIMIT @max_rows;

-- name: ListSearches :many
SELECT * FROM restore_searches WHERE service = $1;

-- name: SaveSearch :exec
WITH found AS (
    UPDATE restores r SET forgotten = ARRAY(SELECT DISTINCT unnest(r.forgotten || @aggregate_ids::text[]) ORDER BY 1) WHERE r.service = @service
)
INSERT INTO restore_searches (service, queue, after, done) VALUES (@service, @queue, @after, @done)
ON CONFLICT (service, queue) DO UPDATE SET after = excluded.after, done = excluded.done;

-- name: ListForgotten :many
SELECT unnest(forgotten)::text FROM restores WHERE service = $1;
