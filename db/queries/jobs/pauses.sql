-- name: Pause :exec
-- The wait for the next probe is a quarter of the pause so far, from 1 to 30 seconds.
INSERT INTO messaging_job_pauses AS p (destination, reason, probe_at) VALUES ($1, $2, now() + interval '1 second')
ON CONFLICT (destination) DO UPDATE
SET reason = excluded.reason, probe = NULL, resumed = false,
    probe_at = now() + least(greatest((now() - p.since) / 4, interval '1 second'), interval '30 seconds');

-- name: Resume :exec
UPDATE messaging_job_pauses SET resumed = true WHERE destination = $1;

-- name: LockPause :one
-- Whoever holds this row is the only one to move its jobs in or out of 'paused'.
SELECT p.resumed, (p.probe_at <= now() AND NOT EXISTS (
    SELECT FROM messaging_jobs j WHERE j.id = p.probe AND j.state = 'running'
))::boolean AS probe_due
FROM messaging_job_pauses p WHERE p.destination = $1 FOR UPDATE SKIP LOCKED;

-- name: Shelve :execrows
-- Takes a destination's due jobs out of the way of claims, until their time limits.
UPDATE messaging_jobs j SET state = 'paused', due_at = j.first_due_at + due.time_limit, last_error = due.reason
FROM (
    SELECT w.id, k.time_limit, p.reason FROM messaging_job_pauses p, messaging_job_kinds k, LATERAL (
        SELECT d.id FROM messaging_jobs d
        WHERE d.kind = k.kind AND d.state = 'waiting' AND d.due_at <= now() AND d.destination = p.destination
          AND d.id IS DISTINCT FROM p.probe
        LIMIT sqlc.arg(max_rows) FOR UPDATE SKIP LOCKED
    ) w
    WHERE p.destination = sqlc.arg(destination)
) due
WHERE j.id = due.id;

-- name: ChooseProbe :execrows
-- At random among the oldest, so that one job which always says "down" cannot keep the rest paused.
WITH chosen AS (
    UPDATE messaging_jobs j SET state = 'waiting', due_at = now()
    WHERE j.state = 'paused' AND j.id = (
        SELECT oldest.id FROM (
            SELECT o.id FROM messaging_jobs o WHERE o.destination = sqlc.arg(destination) AND o.state = 'paused'
            ORDER BY o.first_due_at LIMIT 100
        ) oldest ORDER BY random() LIMIT 1
    )
    RETURNING j.id
)
UPDATE messaging_job_pauses p SET probe = chosen.id, probe_at = now() + interval '5 seconds'
FROM chosen WHERE p.destination = sqlc.arg(destination);

-- name: Unshelve :execrows
UPDATE messaging_jobs SET state = 'waiting', due_at = least(first_due_at, now())
WHERE state = 'paused' AND id = ANY(ARRAY(
    SELECT o.id FROM messaging_jobs o WHERE o.destination = sqlc.arg(destination) AND o.state = 'paused'
    ORDER BY o.first_due_at LIMIT sqlc.arg(max_rows)
));

-- name: EndPause :exec
-- A pause ends when its jobs are waiting again, or when it has had none to probe with for a minute.
DELETE FROM messaging_job_pauses p
WHERE p.destination = $1 AND (p.resumed OR p.probe_at < now() - interval '1 minute')
  AND NOT EXISTS (SELECT FROM messaging_jobs j WHERE j.destination = p.destination AND j.state = 'paused');
