-- name: LockJobsOf :many
SELECT id, kind, coalesce(key, shared_key) AS key, destination, args, headers, last_error, progress, correlation_id, causation_id, tracestate, aggregate_owner,
       (ended_at IS NULL AND (acted OR state IN ('running', 'following')))::boolean AS needs_its_key
FROM messaging_jobs WHERE aggregate_id = $1 ORDER BY id FOR UPDATE;

-- name: RewriteJob :exec
-- A job that changes its destination leaves that lane.
UPDATE messaging_jobs
SET key = CASE WHEN key IS NOT NULL THEN sqlc.narg(key)::text END, shared_key = CASE WHEN shared_key IS NOT NULL THEN sqlc.narg(key)::text END,
    destination = @destination, args = @args, headers = @headers, last_error = @last_error, progress = @progress, correlation_id = @correlation_id, causation_id = @causation_id, tracestate = '',
    state = CASE WHEN state IN ('queued', 'paused') AND destination <> @destination THEN 'waiting' ELSE state END
WHERE id = @id;

-- name: EraseAttemptErrors :exec
UPDATE messaging_job_attempts SET error = sqlc.arg(erased) WHERE job_id = sqlc.arg(job_id) AND error NOT IN ('', sqlc.arg(erased));

-- name: ErasePauseReasons :exec
-- A reason is the error of one of the destination's jobs. The next probe writes another.
UPDATE messaging_job_pauses SET reason = sqlc.arg(erased) WHERE destination = sqlc.arg(destination) AND reason = sqlc.arg(reason);

-- name: ForgetDestination :exec
WITH busy AS (
    SELECT l.kind FROM messaging_job_lanes l
    WHERE l.destination = $1 AND EXISTS (SELECT FROM messaging_jobs j WHERE j.kind = l.kind AND j.destination = l.destination AND j.state IN ('queued', 'paused'))
), emptied AS (
    UPDATE messaging_job_lanes e SET next_at = now() WHERE e.destination = $1 -- the scheduler deletes one that is empty
), unpaused AS (
    DELETE FROM messaging_job_pauses p WHERE p.destination = $1 AND NOT EXISTS (SELECT FROM busy)
), unheld AS (
    DELETE FROM messaging_job_holds h WHERE h.destination = $1
), uncounted AS (
    DELETE FROM messaging_job_starts s WHERE s.destination = $1
)
DELETE FROM messaging_job_refusals r WHERE r.destination = $1;
