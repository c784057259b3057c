-- name: ListJobs :many
-- The jobs that have not ended. They are collected first, since a walk through the ids would read every job that has.
-- Working out a standing costs more than all the rest, so only one of the two parts does it.
WITH matching AS NOT MATERIALIZED (
    SELECT j.id, j.standing FROM messaging_job_standings j
    WHERE (j.state IN ('waiting', 'running') OR j.state IN ('queued', 'paused') OR j.state = 'following' OR j.state = 'parked')
      AND (sqlc.arg(kind)::text = '' OR lower(j.kind COLLATE "default") = lower(sqlc.arg(kind)::text))
      AND (sqlc.arg(destination)::text = '' OR lower(j.destination COLLATE "default") = lower(sqlc.arg(destination)::text))
      AND (sqlc.arg(key)::text = '' OR lower(coalesce(j.key, j.shared_key) COLLATE "default") = lower(sqlc.arg(key)::text))
      AND (coalesce(cardinality(sqlc.arg(headers)::text[]), 0) = 0
           OR NOT EXISTS (SELECT FROM unnest(sqlc.arg(headers)::text[]) wanted WHERE strpos(lower(j.headers), lower(wanted)) = 0))
), live AS MATERIALIZED (
    SELECT a.id FROM matching a WHERE sqlc.arg(standing)::text = ''
    UNION ALL
    SELECT b.id FROM matching b WHERE sqlc.arg(standing)::text <> '' AND b.standing = sqlc.arg(standing)::text
)
SELECT s.id, s.standing, (SELECT count(*) FROM live) AS total
FROM messaging_job_standings s
WHERE s.id = ANY(ARRAY(SELECT l.id FROM live l WHERE l.id > sqlc.arg(after)::uuid ORDER BY l.id LIMIT sqlc.arg(max_rows)))
ORDER BY s.id;

-- name: Hold :execrows
INSERT INTO messaging_job_holds (kind, destination, actor, reason) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING;

-- name: EndHold :execrows
WITH woken AS (UPDATE messaging_job_lanes l SET next_at = least(l.next_at, now()) WHERE l.destination = $2 AND l.kind = $1)
DELETE FROM messaging_job_holds h WHERE h.kind = $1 AND h.destination = $2;

-- name: ListHolds :many
SELECT h.kind, h.destination, h.actor, h.reason, h.since, (
    SELECT count(*) FROM (
        SELECT FROM messaging_jobs j WHERE j.state IN ('queued', 'paused') AND j.kind = h.kind AND h.destination = ''
        UNION ALL
        SELECT FROM messaging_jobs j WHERE j.state IN ('queued', 'paused') AND j.kind = h.kind AND j.destination = h.destination LIMIT 10000
    ) waiting
) AS jobs
FROM messaging_job_holds h ORDER BY h.since LIMIT sqlc.arg(max_rows);

-- name: RunNow :execrows
-- A job that is queued, or follows another, keeps its place.
UPDATE messaging_jobs SET due_at = least(due_at, now()), first_due_at = least(first_due_at, now()), not_before = NULL, aborted = false
WHERE id = $1 AND state IN ('waiting', 'paused', 'queued', 'following');

-- name: Abort :execrows
UPDATE messaging_jobs SET aborted = true WHERE id = $1 AND state = 'running';

-- name: LockUnlessRunning :one
-- A job whose lease has run out is not running.
SELECT id, kind, coalesce(key, shared_key) AS key, state, args, attempts, unknown, progress,
       aggregate_id, aggregate_owner, correlation_id, causation_id, traceparent, tracestate, headers
FROM messaging_jobs WHERE id = $1 AND ended_at IS NULL AND (state <> 'running' OR due_at <= now()) FOR UPDATE;

-- name: CancelByID :exec
-- A job that may have had an effect is not called cancelled.
UPDATE messaging_jobs
SET state = CASE WHEN acted OR state = 'running' OR sqlc.arg(discard)::boolean THEN 'discarded' ELSE 'cancelled' END,
    args = NULL, progress = '', headers = '', ended_at = now()
WHERE id = sqlc.arg(id);
