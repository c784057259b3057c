-- name: Add :exec
INSERT INTO messaging_jobs (id, kind, key, destination, args, state, due_at, first_due_at,
                            aggregate_id, aggregate_owner, correlation_id, causation_id, traceparent, tracestate, headers)
SELECT sqlc.arg(id), sqlc.arg(kind), nullif(sqlc.arg(key)::text, ''), sqlc.arg(destination), sqlc.arg(args), 'waiting', due, due,
       sqlc.arg(aggregate_id), sqlc.arg(aggregate_owner), sqlc.arg(correlation_id), sqlc.arg(causation_id), sqlc.arg(traceparent), sqlc.arg(tracestate), sqlc.arg(headers)
FROM greatest(statement_timestamp() + sqlc.arg(delay)::interval, sqlc.arg(not_before)::timestamptz) due
ON CONFLICT DO NOTHING;

-- name: ReleaseKey :exec
UPDATE messaging_jobs SET key = NULL WHERE id = $1;

-- name: Cancel :one
-- Waits for a claim that is under way, and then sees what that did. A job that could be cancelled and yet was not has
-- changed during that wait. A running job is not locked, since its Finish locks it before the caller's own rows.
WITH holder AS (
    SELECT j.id, NOT j.acted AND j.state IN ('waiting', 'queued', 'following', 'paused', 'parked') AS in_time FROM messaging_jobs j
    WHERE j.kind = sqlc.arg(kind) AND j.key = sqlc.arg(key)::text AND j.state NOT IN ('cancelled', 'discarded')
), cancelled AS (
    UPDATE messaging_jobs j SET state = 'cancelled', args = NULL, ended_at = now()
    FROM holder WHERE j.id = holder.id AND holder.in_time AND NOT j.acted AND j.state IN ('waiting', 'queued', 'following', 'paused', 'parked')
    RETURNING j.id
)
SELECT EXISTS (SELECT FROM cancelled) AS cancelled, EXISTS (SELECT FROM holder WHERE in_time) AS changed,
       (EXISTS (SELECT FROM holder) OR EXISTS (
           SELECT FROM messaging_jobs j WHERE j.kind = sqlc.arg(kind) AND j.key = sqlc.arg(key)::text AND j.state = 'discarded'
       ))::boolean AS found;

-- name: Claim :many
-- Takes the jobs that have been due longest, and writes their attempts in the ledger. A job that is due while
-- running has outlived its lease, so its attempt is closed as unknown, unless the caller is still running it, as
-- after an outage. One that is due while paused is out of time, and has its last try. Jobs with more than small_bytes
-- of arguments are taken only until they fill free_bytes. A destination that is in_use gets its entry in rooms, and any other gets room.
-- If wanted is not null, only the jobs with those ids are taken.
WITH due AS (
    SELECT j.id, j.destination, j.due_at, j.state = 'running' AS died, j.state = 'running' AND j.alone_attempt = j.attempts AS crashed,
           CASE WHEN octet_length(j.args) > sqlc.arg(small_bytes)::integer THEN octet_length(j.args) ELSE 0 END AS weight
    FROM messaging_jobs j
    WHERE j.kind = sqlc.arg(kind) AND j.state IN ('waiting', 'running', 'paused') AND j.due_at <= statement_timestamp()
      AND (sqlc.narg(wanted)::uuid[] IS NULL OR j.id = ANY(sqlc.narg(wanted)::uuid[]))
      AND j.destination <> ALL(sqlc.arg(saturated)::text[])
      AND (sqlc.arg(free_bytes)::bigint > 0 OR octet_length(j.args) <= sqlc.arg(small_bytes)::integer)
      AND (j.state <> 'running' OR j.id <> ALL(sqlc.arg(running_here)::uuid[]))
      AND NOT EXISTS (SELECT FROM messaging_job_holds h WHERE h.kind = j.kind AND h.destination IN ('', j.destination))
      AND (j.state <> 'waiting' OR NOT EXISTS (
          SELECT FROM messaging_job_pauses p
          WHERE p.destination = j.destination AND NOT p.resumed AND p.probe IS DISTINCT FROM j.id
            AND (p.holds_all OR j.refused_at IS NOT NULL)
      ))
    ORDER BY j.due_at LIMIT sqlc.arg(max_rows)
    FOR UPDATE SKIP LOCKED
), weighed AS (
    SELECT due.*, sum(due.weight) OVER (ORDER BY due.due_at ROWS UNBOUNDED PRECEDING) - due.weight AS weight_before,
           row_number() OVER (PARTITION BY due.destination ORDER BY due.due_at) AS place
    FROM due
), claimed AS (
    UPDATE messaging_jobs j
    SET state = 'running', attempts = j.attempts + 1, due_at = statement_timestamp() + sqlc.arg(lease)::interval,
        deaths = j.deaths + w.died::integer, crashes = j.crashes + w.crashed::integer, spent = j.spent + w.crashed::integer,
        acted = j.acted OR w.died, unknown = j.unknown OR w.died
    FROM weighed w WHERE j.id = w.id AND (w.weight = 0 OR w.weight_before < sqlc.arg(free_bytes)::bigint)
      AND w.place <= coalesce((sqlc.arg(rooms)::integer[])[array_position(sqlc.arg(in_use)::text[], w.destination)], sqlc.arg(room)::integer)
    RETURNING j.id, coalesce(j.key, j.shared_key) AS key, j.aborted, j.destination, j.args, j.attempts, j.spent, j.deaths, j.crashes, j.unknown, j.progress, j.last_error,
              j.aggregate_id, j.aggregate_owner, j.correlation_id, j.causation_id, j.traceparent, j.tracestate, j.headers, w.died::boolean AS died,
              coalesce(j.not_before > now(), false)::boolean AS too_early, (j.refused_at IS NOT NULL)::boolean AS refused_before,
              extract(epoch FROM statement_timestamp() - j.first_due_at)::float8 AS age_seconds,
              EXISTS (SELECT FROM messaging_job_pauses p WHERE p.probe = j.id AND p.destination = j.destination) AS probing
), closed AS (
    INSERT INTO messaging_job_attempts (job_id, attempt, finished_at, outcome, error)
    SELECT id, attempts - 1, now(), 'unknown', 'its process ended, or lost the database, before it finished'
    FROM claimed WHERE died
    ON CONFLICT (job_id, attempt) DO UPDATE SET finished_at = excluded.finished_at, outcome = excluded.outcome, error = excluded.error
), started AS (
    INSERT INTO messaging_job_attempts (job_id, attempt, started_at) SELECT id, attempts, statement_timestamp() FROM claimed
)
SELECT * FROM claimed;

-- name: EndAttempt :exec
-- Fails unless the attempt still owns the job.
WITH ended AS (
    UPDATE messaging_jobs j
    SET state = sqlc.arg(state), due_at = statement_timestamp() + sqlc.arg(delay)::interval, last_error = sqlc.arg(error),
        spent = j.spent + sqlc.arg(spent)::boolean::integer, acted = j.acted OR sqlc.arg(acted)::boolean,
        deaths = 0, crashes = 0,
        not_before = statement_timestamp() + nullif(sqlc.arg(put_off)::interval, interval '0'),
        refused_at = CASE WHEN sqlc.arg(refused)::boolean THEN statement_timestamp() END,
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

-- name: Renew :many
-- Returns the jobs that these attempts still own. It waits for no lock: nobody can claim a locked job either.
WITH owned AS (
    SELECT j.id, j.attempts FROM messaging_jobs j
    JOIN (SELECT unnest(sqlc.arg(ids)::uuid[]) AS id, unnest(sqlc.arg(attempts)::integer[]) AS attempt) a ON a.id = j.id AND a.attempt = j.attempts
    WHERE j.state = 'running'
), renewed AS (
    UPDATE messaging_jobs SET due_at = now() + sqlc.arg(lease)::interval
    WHERE messaging_jobs.id = ANY(ARRAY(
        SELECT f.id FROM messaging_jobs f JOIN owned ON owned.id = f.id AND owned.attempts = f.attempts
        WHERE f.state = 'running' FOR UPDATE OF f SKIP LOCKED
    ))
)
SELECT owned.id, owned.attempts FROM owned;

-- name: SaveProgress :execrows
UPDATE messaging_jobs SET progress = sqlc.arg(progress) WHERE id = sqlc.arg(id) AND attempts = sqlc.arg(attempt) AND state = 'running';

-- name: NoteAlone :execrows
UPDATE messaging_jobs SET alone_attempt = attempts WHERE id = sqlc.arg(id) AND attempts = sqlc.arg(attempt) AND state = 'running';

-- name: Outlook :many
-- For each kind, its job that has been due longest and its next that is not due yet. Then the kinds whose jobs are queued or
-- following, the attempts that an operator has aborted, and the destinations in trouble.
SELECT 'kind' AS what, k.name::text AS name, extract(epoch FROM next.due_at - now())::float8 AS seconds
FROM (SELECT unnest(sqlc.arg(kinds)::text[]) AS name) k, LATERAL (
    (SELECT j.due_at FROM messaging_jobs j WHERE j.kind = k.name AND j.state IN ('waiting', 'running', 'paused') AND j.due_at <= now()
     ORDER BY j.due_at LIMIT 1)
    UNION ALL
    (SELECT j.due_at FROM messaging_jobs j WHERE j.kind = k.name AND j.state IN ('waiting', 'running', 'paused') AND j.due_at > now()
     ORDER BY j.due_at LIMIT 1)
) next
UNION ALL
SELECT 'queued', k.name, 0 FROM (SELECT unnest(sqlc.arg(kinds)::text[]) AS name) k
WHERE (SELECT min(j.destination) FROM messaging_jobs j WHERE j.kind = k.name AND j.state = 'queued') IS NOT NULL
   OR EXISTS (SELECT FROM messaging_job_holds h WHERE h.kind = k.name)
UNION ALL
SELECT 'following', k.name, 0 FROM (SELECT unnest(sqlc.arg(kinds)::text[]) AS name) k, LATERAL (
    SELECT FROM messaging_jobs j WHERE j.kind = k.name AND j.state = 'following' ORDER BY j.shared_key LIMIT 1
) one
UNION ALL
SELECT 'aborted', a.id::text, 0 FROM messaging_jobs a WHERE a.aborted AND a.state = 'running'
UNION ALL
SELECT 'paused', p.destination, 0 FROM messaging_job_pauses p
UNION ALL
SELECT 'holding', p.destination, 0 FROM messaging_job_pauses p WHERE p.holds_all AND NOT p.resumed
UNION ALL
SELECT 'refusing', r.destination, 0 FROM messaging_job_refusals r WHERE r.jobs > 0;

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
