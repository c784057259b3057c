-- name: LockOrCreate :one
-- A row that no step is saved in counts as finished, so that it is pruned.
INSERT INTO messaging_workflows AS w (kind, id, finished_at) VALUES ($1, $2, now())
ON CONFLICT (kind, id) DO UPDATE SET steps = w.steps
RETURNING sqlc.embed(w), clock_timestamp()::timestamptz AS now;

-- name: Lock :one
SELECT sqlc.embed(w), clock_timestamp()::timestamptz AS now FROM messaging_workflows w WHERE w.kind = $1 AND w.id = $2 FOR UPDATE;

-- name: Peek :many
-- A large workflow comes without its instance, so that many which are due together do not fill the memory.
SELECT w.kind, w.id, CASE WHEN octet_length(w.instance) <= sqlc.arg(max_bytes)::integer THEN w.instance END::bytea AS instance, w.jobs, w.steps, w.state,
       w.updated_at, w.origin, w.aggregate_owner, w.headers, octet_length(w.waiting) > 2 AS has_waiting,
       w.xmin::text AS version, clock_timestamp()::timestamptz AS now
FROM messaging_workflows w WHERE w.id = ANY(@ids::text[]);

-- name: LockUnchanged :exec
SELECT messaging_refuse_changed_workflow() WHERE NOT EXISTS (
    SELECT FROM messaging_workflows w WHERE w.kind = @kind AND w.id = @id AND w.xmin::text = sqlc.arg(version)::text FOR UPDATE
);

-- name: Save :exec
UPDATE messaging_workflows
SET instance = @instance, jobs = sqlc.arg(jobs)::text::jsonb, waiting = '[]', steps = @steps, state = @state, review = @review,
    origin = @origin, aggregate_owner = @aggregate_owner, headers = @headers, updated_at = now(), finished_at = CASE WHEN @finished::boolean THEN now() END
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
), own_links AS (
    DELETE FROM messaging_workflow_links l USING pruned WHERE l.id = pruned.id AND l.kind = pruned.kind
), parents_links AS (
    DELETE FROM messaging_workflow_links p USING pruned WHERE p.value = pruned.id AND p.role = 'child' AND p.name = pruned.kind
)
SELECT count(*) FROM pruned;

-- name: LockAllOf :many
SELECT * FROM messaging_workflows WHERE id = ANY(@ids::text[]) ORDER BY kind, id FOR UPDATE;

-- name: Rewrite :execrows
UPDATE messaging_workflows SET instance = @instance, waiting = @waiting, review = @review, headers = ''
WHERE kind = @kind AND id = @id AND (headers <> '' OR instance <> @instance OR waiting <> @waiting OR review <> @review);

-- name: EraseHistory :exec
-- Keeps the first word of each line, which is the message's name.
UPDATE messaging_workflow_steps s SET what = substring(s.what FROM '^[^ :]*') || ': ' || sqlc.arg(erased)::text, quotes = false
WHERE s.kind = sqlc.arg(kind) AND s.id = sqlc.arg(id) AND s.quotes;


-- name: Progress :one
-- Whether it has ended, or has been in one of the states.
SELECT (w.finished_at IS NOT NULL AND w.state <> '' OR EXISTS (
    SELECT FROM messaging_workflow_steps s WHERE s.kind = w.kind AND s.id = w.id AND s.state = ANY(sqlc.arg(states)::text[])
))::boolean AS has_arrived, w.state
FROM messaging_workflows w WHERE w.kind = @kind AND w.id = @id;
