-- name: Add :exec
INSERT INTO messaging_jobs (id, kind, key, destination, args, state, last_error, acted, due_at, first_due_at,
                            aggregate_id, correlation_id, causation_id, traceparent, tracestate, headers)
SELECT sqlc.arg(id), sqlc.arg(kind), nullif(sqlc.arg(key)::text, ''), sqlc.arg(destination), sqlc.arg(args), sqlc.arg(state), sqlc.arg(last_error), sqlc.arg(state) = 'parked', due, due,
       sqlc.arg(aggregate_id), sqlc.arg(correlation_id), sqlc.arg(causation_id), sqlc.arg(traceparent), sqlc.arg(tracestate), sqlc.arg(headers)
FROM greatest(statement_timestamp() + sqlc.arg(delay)::interval, sqlc.arg(not_before)::timestamptz) due
ON CONFLICT DO NOTHING;

-- name: AddMany :exec
-- What several of Add are merged into. Its parameters are in the order in which sqlc has put those of Add.
INSERT INTO messaging_jobs (id, kind, key, destination, args, state, last_error, acted, due_at, first_due_at,
                            aggregate_id, correlation_id, causation_id, traceparent, tracestate, headers)
SELECT n.id, n.kind, nullif(n.key, ''), n.destination, n.args, n.state, n.last_error, n.state = 'parked',
       greatest(statement_timestamp() + n.delay, n.not_before), greatest(statement_timestamp() + n.delay, n.not_before),
       n.aggregate_id, n.correlation_id, n.causation_id, n.traceparent, n.tracestate, n.headers
FROM (
    SELECT unnest($1::uuid[]) AS id, unnest($2::text[]) AS kind, unnest($3::text[]) AS key, unnest($4::text[]) AS destination,
           unnest($5::bytea[]) AS args, unnest($6::text[]) AS state, unnest($7::text[]) AS last_error,
           unnest($8::text[]) AS aggregate_id, unnest($9::text[]) AS correlation_id, unnest($10::text[]) AS causation_id,
           unnest($11::text[]) AS traceparent, unnest($12::text[]) AS tracestate, unnest($13::text[]) AS headers,
           unnest($14::interval[]) AS delay, unnest($15::timestamptz[]) AS not_before
) n
ON CONFLICT DO NOTHING;

-- name: Cancel :one
-- Waits for a claim that is under way, and then sees what that did. A job that existed and yet is not found was
-- cancelled during that wait.
WITH found AS (
    SELECT j.id, (NOT j.acted AND j.state IN ('waiting', 'paused', 'parked'))::boolean AS in_time
    FROM messaging_jobs j WHERE j.kind = sqlc.arg(kind) AND j.key = sqlc.arg(key)::text AND j.state <> 'cancelled'
    FOR UPDATE
), cancelled AS (
    UPDATE messaging_jobs j SET state = 'cancelled', args = NULL, ended_at = now()
    FROM found WHERE j.id = found.id AND found.in_time
)
SELECT EXISTS (SELECT FROM found) AS found, EXISTS (SELECT FROM found WHERE in_time) AS in_time,
       EXISTS (
           SELECT FROM messaging_jobs j WHERE j.kind = sqlc.arg(kind) AND j.key = sqlc.arg(key)::text AND j.state <> 'cancelled'
       ) AS existed;

-- name: Claim :many
-- Takes the jobs that have been due longest, and writes their attempts in the ledger. A job that is due while
-- running has outlived its lease, so its attempt is closed as unknown, unless the caller is still running it, as
-- after an outage. One due while paused is out of time.
WITH due AS (
    SELECT j.id, j.state AS was, j.state = 'running' AS died FROM messaging_jobs j
    WHERE j.kind = sqlc.arg(kind) AND j.state IN ('waiting', 'running', 'paused') AND j.due_at <= now()
      AND j.destination <> ALL(sqlc.arg(saturated)::text[])
      AND (j.state <> 'running' OR j.id <> ALL(sqlc.arg(running_here)::uuid[]))
      AND (j.state = 'paused' OR NOT EXISTS (
          SELECT FROM messaging_job_pauses p
          WHERE p.destination = j.destination AND NOT p.resumed AND p.probe IS DISTINCT FROM j.id AND j.state = 'waiting'
      ))
    ORDER BY j.due_at LIMIT sqlc.arg(max_rows)
    FOR UPDATE SKIP LOCKED
), claimed AS (
    UPDATE messaging_jobs j
    SET state = 'running', attempts = j.attempts + 1, due_at = now() + sqlc.arg(lease)::interval,
        spent = j.spent + due.died::integer, acted = j.acted OR due.died, unknown = j.unknown OR due.died
    FROM due WHERE j.id = due.id
    RETURNING j.id, j.key, j.destination, j.args, j.attempts, j.spent, j.unknown, j.progress, j.last_error, j.aggregate_id,
              j.correlation_id, j.causation_id, j.traceparent, j.tracestate, j.headers, due.was,
              extract(epoch FROM now() - j.first_due_at)::float8 AS age_seconds,
              EXISTS (SELECT FROM messaging_job_pauses p WHERE p.probe = j.id AND p.destination = j.destination) AS probing
), closed AS (
    INSERT INTO messaging_job_attempts (job_id, attempt, finished_at, outcome, error)
    SELECT id, attempts - 1, now(), 'unknown', 'its process ended, or lost the database, before it finished'
    FROM claimed WHERE was = 'running'
    ON CONFLICT (job_id, attempt) DO UPDATE SET finished_at = excluded.finished_at, outcome = excluded.outcome, error = excluded.error
), started AS (
    INSERT INTO messaging_job_attempts (job_id, attempt) SELECT id, attempts FROM claimed
)
SELECT * FROM claimed;

-- name: EndAttempt :exec
-- Fails unless the attempt still owns the job.
WITH ended AS (
    UPDATE messaging_jobs j
    SET state = sqlc.arg(state), due_at = statement_timestamp() + sqlc.arg(delay)::interval, last_error = sqlc.arg(error),
        spent = j.spent + sqlc.arg(spent)::boolean::integer, acted = j.acted OR sqlc.arg(acted)::boolean,
        unknown = sqlc.arg(state) <> 'done' AND (j.unknown OR sqlc.arg(unknown)::boolean),
        args = CASE WHEN sqlc.arg(state) <> 'done' THEN j.args END,
        progress = CASE WHEN sqlc.arg(state) <> 'done' THEN j.progress ELSE '' END,
        headers = CASE WHEN sqlc.arg(state) <> 'done' THEN j.headers ELSE '' END,
        ended_at = CASE WHEN sqlc.arg(state) = 'done' THEN statement_timestamp() END
    WHERE j.id = sqlc.arg(id) AND j.attempts = sqlc.arg(attempt) AND j.state = 'running'
    RETURNING j.id
), closed AS (
    -- Always an update. Written as an insert, it goes by the key however small the ledger was when it was planned.
    INSERT INTO messaging_job_attempts (job_id, attempt, finished_at, outcome, error)
    SELECT ended.id, sqlc.arg(attempt), statement_timestamp(), sqlc.arg(outcome), sqlc.arg(error) FROM ended
    ON CONFLICT (job_id, attempt) DO UPDATE SET finished_at = excluded.finished_at, outcome = excluded.outcome, error = excluded.error
)
SELECT messaging_refuse_lost_lease() WHERE NOT EXISTS (SELECT FROM ended);

-- name: Renew :execrows
UPDATE messaging_jobs SET due_at = now() + sqlc.arg(lease)::interval, progress = coalesce(sqlc.narg(progress), progress)
WHERE id = sqlc.arg(id) AND attempts = sqlc.arg(attempt) AND state = 'running';

-- name: Outlook :many
-- How long until each kind's next job is due, and which destinations are paused.
SELECT k.name::text AS name, false AS paused, extract(epoch FROM next.due_at - now())::float8 AS seconds
FROM (SELECT unnest(sqlc.arg(kinds)::text[]) AS name) k, LATERAL (
    SELECT j.due_at FROM messaging_jobs j WHERE j.kind = k.name AND j.state IN ('waiting', 'running', 'paused')
    ORDER BY j.due_at LIMIT 1
) next
UNION ALL
SELECT destination, true, 0 FROM messaging_job_pauses;

-- name: Announce :exec
INSERT INTO messaging_job_kinds (kind, time_limit) VALUES ($1, $2)
ON CONFLICT (kind) DO UPDATE SET time_limit = excluded.time_limit, seen_at = now();

-- name: Prune :execrows
WITH expired AS (
    SELECT j.id FROM messaging_jobs j WHERE j.ended_at < now() - sqlc.arg(retention)::interval
    ORDER BY j.ended_at LIMIT sqlc.arg(max_rows) FOR UPDATE SKIP LOCKED
), ledger AS (
    DELETE FROM messaging_job_attempts WHERE job_id = ANY(ARRAY(SELECT id FROM expired))
)
DELETE FROM messaging_jobs WHERE id = ANY(ARRAY(SELECT id FROM expired));
