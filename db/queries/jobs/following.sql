-- name: ReplaceUnstarted :execrows
-- Changes the job that holds the key unless that has started, and the job that follows it.
UPDATE messaging_jobs j
SET destination = sqlc.arg(destination), args = sqlc.arg(args), priority = sqlc.arg(priority),
    state = CASE WHEN j.state = 'following' THEN j.state ELSE 'waiting' END,
    due_at = greatest(statement_timestamp() + sqlc.arg(delay)::interval, sqlc.arg(not_before)::timestamptz),
    first_due_at = greatest(statement_timestamp() + sqlc.arg(delay)::interval, sqlc.arg(not_before)::timestamptz),
    not_before = NULL, refused_at = NULL, aborted = false, last_error = '', progress = '',
    aggregate_id = sqlc.arg(aggregate_id), aggregate_owner = sqlc.arg(aggregate_owner),
    correlation_id = sqlc.arg(correlation_id), causation_id = sqlc.arg(causation_id),
    traceparent = sqlc.arg(traceparent), tracestate = sqlc.arg(tracestate), headers = sqlc.arg(headers)
WHERE NOT j.acted AND j.state IN ('waiting', 'queued', 'following', 'paused') AND j.id = ANY(ARRAY(
    SELECT h.id FROM messaging_jobs h WHERE h.kind = sqlc.arg(kind) AND h.key = sqlc.arg(key)::text AND h.state NOT IN ('cancelled', 'discarded')
    UNION ALL
    SELECT f.id FROM messaging_jobs f WHERE f.kind = sqlc.arg(kind) AND f.shared_key = sqlc.arg(key)::text AND f.state = 'following'
));

-- name: VacateKey :exec
-- A job that is done gives up its key. So does one that is parked or has not started, and it ends, never to run after the new one.
UPDATE messaging_jobs
SET shared_key = key, key = NULL, args = NULL, progress = '', headers = '', ended_at = coalesce(ended_at, now()),
    state = CASE WHEN state = 'done' THEN state WHEN acted THEN 'discarded' ELSE 'cancelled' END,
    last_error = CASE WHEN state = 'parked' THEN 'replaced by a newer job; ' || last_error ELSE last_error END
WHERE kind = sqlc.arg(kind) AND key = sqlc.arg(key)::text AND state NOT IN ('cancelled', 'discarded')
  AND (state IN ('done', 'parked') OR state <> 'running' AND NOT acted);

-- name: HasJob :one
SELECT EXISTS (SELECT FROM messaging_jobs WHERE id = $1);

-- name: AddFollower :execrows
-- Adds nothing unless a job that has started holds the key.
INSERT INTO messaging_jobs (id, kind, shared_key, destination, args, state, due_at, first_due_at, priority,
                            aggregate_id, aggregate_owner, correlation_id, causation_id, traceparent, tracestate, headers)
SELECT sqlc.arg(id), sqlc.arg(kind), sqlc.arg(key)::text, sqlc.arg(destination), sqlc.arg(args), 'following', due, due, sqlc.arg(priority),
       sqlc.arg(aggregate_id), sqlc.arg(aggregate_owner), sqlc.arg(correlation_id), sqlc.arg(causation_id), sqlc.arg(traceparent), sqlc.arg(tracestate), sqlc.arg(headers)
FROM greatest(statement_timestamp() + sqlc.arg(delay)::interval, sqlc.arg(not_before)::timestamptz) due
WHERE EXISTS (
    SELECT FROM messaging_jobs h WHERE h.kind = sqlc.arg(kind) AND h.key = sqlc.arg(key)::text AND h.state NOT IN ('cancelled', 'discarded')
      AND h.state NOT IN ('done', 'parked') AND (h.state = 'running' OR h.acted)
)
ON CONFLICT DO NOTHING;

-- name: CancelFollower :exec
UPDATE messaging_jobs SET state = 'cancelled', args = NULL, ended_at = now()
WHERE kind = sqlc.arg(kind) AND shared_key = sqlc.arg(key)::text AND state = 'following';

-- name: LockFollowing :exec
SELECT pg_advisory_xact_lock(hashtext('messaging_jobs_following'), 0);

-- name: ListFreedFollowers :many
SELECT f.id, f.kind, f.shared_key::text AS key FROM messaging_jobs f
WHERE f.state = 'following' AND f.shared_key IS NOT NULL AND NOT EXISTS (
    SELECT FROM messaging_jobs h WHERE h.kind = f.kind AND h.key = f.shared_key AND h.state NOT IN ('cancelled', 'discarded')
      AND h.state NOT IN ('done', 'parked') AND (h.state = 'running' OR h.acted)
)
LIMIT sqlc.arg(max_rows) FOR UPDATE OF f SKIP LOCKED;

-- name: TakeKey :exec
UPDATE messaging_jobs f SET key = f.shared_key, shared_key = NULL, state = 'waiting', due_at = greatest(f.due_at, now()), first_due_at = greatest(f.first_due_at, now())
WHERE f.id = $1 AND NOT EXISTS (
    SELECT FROM messaging_jobs h WHERE h.kind = f.kind AND h.key = f.shared_key AND h.state NOT IN ('cancelled', 'discarded')
);

-- name: StartNextRuns :many
-- Each schedule that has no job under way lets its oldest go.
UPDATE messaging_jobs SET state = 'waiting', due_at = now(), first_due_at = now()
WHERE messaging_jobs.state = 'following' AND messaging_jobs.id = ANY(ARRAY(
    SELECT (
        SELECT f.id FROM messaging_jobs f WHERE f.schedule = s.name AND f.ended_at IS NULL AND f.state = 'following' ORDER BY f.due_at LIMIT 1
    ) FROM messaging_job_schedules s
    WHERE NOT EXISTS (
        SELECT FROM messaging_jobs j WHERE j.schedule = s.name AND j.ended_at IS NULL AND j.state IN ('waiting', 'queued', 'running', 'paused')
    )
))
RETURNING messaging_jobs.id;
