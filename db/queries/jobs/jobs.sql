-- name: Add :execrows
INSERT INTO messaging_jobs (id, kind, key, destination, args, state, due_at, first_due_at, priority,
                            aggregate_id, aggregate_owner, correlation_id, causation_id, traceparent, tracestate, headers)
SELECT sqlc.arg(id), sqlc.arg(kind), nullif(sqlc.arg(key)::text, ''), sqlc.arg(destination), sqlc.arg(args), 'waiting', due, due, sqlc.arg(priority),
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

-- name: EndExpiredLeases :exec
-- The attempt is closed as unknown, unless the caller is still running it, as after an outage.
WITH expired AS (
    UPDATE messaging_jobs j
    SET state = 'waiting', due_at = now(), acted = true, unknown = true, deaths = j.deaths + 1,
        crashes = j.crashes + (j.alone_attempt = j.attempts)::integer, spent = j.spent + (j.alone_attempt = j.attempts)::integer
    WHERE j.id = ANY(ARRAY(
        SELECT r.id FROM messaging_jobs r
        WHERE r.kind = sqlc.arg(kind) AND r.state = 'running' AND r.due_at <= now() AND r.id <> ALL(sqlc.arg(running_here)::uuid[])
        FOR UPDATE SKIP LOCKED
    ))
    RETURNING j.id, j.attempts
)
INSERT INTO messaging_job_attempts (job_id, attempt, finished_at, outcome, error)
SELECT id, attempts, now(), 'unknown', 'its process ended, or lost the database, before it finished' FROM expired
ON CONFLICT (job_id, attempt) DO UPDATE SET finished_at = excluded.finished_at, outcome = excluded.outcome, error = excluded.error;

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
-- For each kind: its job and its lane that have been due longest, the next of each that is not due yet, a lease that has
-- run out, and a job that follows another. Then the attempts that an operator has aborted.
SELECT found.what::text AS what, k.name::text AS name, (least(found.at, now() + interval '1 hour') - now())::interval AS due_in
FROM (SELECT unnest(sqlc.arg(kinds)::text[]) AS name) k, LATERAL (
    (SELECT 'job' AS what, a.due_at AS at FROM messaging_jobs a
     WHERE a.kind = k.name AND a.state = 'waiting' AND a.due_at BETWEEN now() - sqlc.arg(look_back)::interval AND now() ORDER BY a.due_at LIMIT 1)
    UNION ALL
    (SELECT 'job', b.due_at FROM messaging_jobs b WHERE b.kind = k.name AND b.state = 'waiting' AND b.due_at > now() ORDER BY b.due_at LIMIT 1)
    UNION ALL
    (SELECT 'lane', c.next_at FROM messaging_job_lanes c
     WHERE c.kind = k.name AND c.next_at BETWEEN now() - sqlc.arg(look_back)::interval AND now()
       AND NOT EXISTS (SELECT FROM messaging_job_holds h WHERE h.kind = k.name AND h.destination = '') ORDER BY c.next_at LIMIT 1)
    UNION ALL
    (SELECT 'lane', d.next_at FROM messaging_job_lanes d WHERE d.kind = k.name AND d.next_at > now() ORDER BY d.next_at LIMIT 1)
    UNION ALL
    (SELECT 'expired', e.due_at FROM messaging_jobs e
     WHERE e.kind = k.name AND e.state = 'running' AND e.due_at BETWEEN now() - sqlc.arg(look_back)::interval AND now() ORDER BY e.due_at LIMIT 1)
    UNION ALL
    (SELECT 'following', now() FROM messaging_jobs f WHERE f.kind = k.name AND f.state = 'following' ORDER BY f.shared_key LIMIT 1)
) found
UNION ALL
SELECT 'aborted', g.id::text, interval '0' FROM messaging_jobs g WHERE g.aborted AND g.state = 'running';

-- name: Announce :exec
-- Lanes that wait for a limit look again if that has changed.
WITH woken AS (
    UPDATE messaging_job_lanes l SET next_at = now()
    WHERE l.kind = @kind AND l.next_at > now() AND EXISTS (SELECT FROM messaging_job_kinds k WHERE k.kind = @kind AND k.limits <> @limits)
)
INSERT INTO messaging_job_kinds (kind, time_limit, limit_group, limits) VALUES (@kind, @time_limit, @limit_group, @limits)
ON CONFLICT (kind) DO UPDATE SET time_limit = excluded.time_limit, limit_group = excluded.limit_group, limits = excluded.limits, seen_at = now();

-- name: Prune :execrows
WITH expired AS (
    SELECT j.id FROM messaging_jobs j WHERE j.ended_at < now() - sqlc.arg(retention)::interval
    ORDER BY j.ended_at LIMIT sqlc.arg(max_rows) FOR UPDATE SKIP LOCKED
), ledger AS (
    DELETE FROM messaging_job_attempts WHERE job_id = ANY(ARRAY(SELECT id FROM expired))
)
DELETE FROM messaging_jobs WHERE id = ANY(ARRAY(SELECT id FROM expired));
