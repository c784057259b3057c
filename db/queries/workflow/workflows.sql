-- name: LockOrCreate :one
-- A row that no step is saved in counts as finished, so that it is pruned.
INSERT INTO messaging_workflows AS w (kind, id, finished_at) VALUES ($1, $2, now())
ON CONFLICT (kind, id) DO UPDATE SET steps = w.steps
RETURNING sqlc.embed(w), clock_timestamp()::timestamptz AS now;

-- name: Lock :one
SELECT sqlc.embed(w), clock_timestamp()::timestamptz AS now FROM messaging_workflows w WHERE w.kind = $1 AND w.id = $2 FOR UPDATE;

-- name: Peek :many
SELECT sqlc.embed(w), w.xmin::text AS version, clock_timestamp()::timestamptz AS now
FROM messaging_workflows w WHERE w.id = ANY(@ids::text[]);

-- name: LockUnchanged :exec
SELECT messaging_refuse_changed_workflow() WHERE NOT EXISTS (
    SELECT FROM messaging_workflows w WHERE w.kind = @kind AND w.id = @id AND w.xmin::text = sqlc.arg(version)::text FOR UPDATE
);

-- name: Save :exec
UPDATE messaging_workflows
SET instance = @instance, jobs = sqlc.arg(jobs)::text::jsonb, waiting = '[]', steps = @steps, state = @state, review = @review,
    origin = @origin, aggregate_owner = @aggregate_owner, updated_at = now(), finished_at = CASE WHEN @finished::boolean THEN now() END
WHERE kind = @kind AND id = @id;

-- name: KeepWaiting :exec
UPDATE messaging_workflows SET waiting = @waiting, review = @review, finished_at = NULL WHERE kind = @kind AND id = @id;

-- name: AddStep :exec
INSERT INTO messaging_workflow_steps (kind, id, number, message_id, state, what, quotes) VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: Get :one
SELECT * FROM messaging_workflows WHERE kind = $1 AND id = $2;

-- name: AllOf :many
SELECT * FROM messaging_workflows WHERE id = ANY(@ids::text[]) ORDER BY kind, id;

-- name: History :many
SELECT * FROM messaging_workflow_steps WHERE kind = @kind AND id = @id AND number <= @through ORDER BY number;

-- name: List :many
SELECT id, state, review, updated_at FROM messaging_workflows
WHERE kind = @kind AND id > @after AND (sqlc.arg(state)::text = '' OR state = sqlc.arg(state)::text)
ORDER BY id LIMIT @max_rows;

-- name: ListUnfinished :many
SELECT id, state, review, updated_at FROM messaging_workflows
WHERE finished_at IS NULL AND kind = @kind AND (review <> '') = @in_review::boolean AND id > @after
  AND (sqlc.arg(state)::text = '' OR state = sqlc.arg(state)::text) AND (state <> '' OR review <> '')
ORDER BY id LIMIT @max_rows;

-- name: CountUnfinished :many
SELECT kind, state, count(*) AS unfinished, count(*) FILTER (WHERE review <> '') AS in_review
FROM messaging_workflows WHERE finished_at IS NULL AND (state <> '' OR review <> '') GROUP BY kind, state ORDER BY kind, state;

-- name: Prune :one
WITH pruned AS (
    DELETE FROM messaging_workflows w
    WHERE w.kind = sqlc.arg(kind) AND w.id IN (
        SELECT old.id FROM messaging_workflows old
        WHERE old.kind = sqlc.arg(kind) AND old.finished_at < now() - sqlc.arg(retention)::interval
        LIMIT sqlc.arg(max_rows) FOR UPDATE SKIP LOCKED
    )
    RETURNING w.kind, w.id
), history AS (
    DELETE FROM messaging_workflow_steps s USING pruned WHERE s.kind = pruned.kind AND s.id = pruned.id
)
SELECT count(*) FROM pruned;

-- name: LockAllOf :many
SELECT * FROM messaging_workflows WHERE id = ANY(@ids::text[]) ORDER BY kind, id FOR UPDATE;

-- name: Rewrite :execrows
UPDATE messaging_workflows SET instance = @instance, waiting = @waiting, review = @review
WHERE kind = @kind AND id = @id AND (instance <> @instance OR waiting <> @waiting OR review <> @review);

-- name: EraseHistory :exec
-- Keeps the first word of each line, which is the message's name.
UPDATE messaging_workflow_steps s SET what = substring(s.what FROM '^[^ :]*') || ': ' || sqlc.arg(erased)::text, quotes = false
WHERE s.kind = sqlc.arg(kind) AND s.id = sqlc.arg(id) AND s.quotes;
