-- name: NoteRefusal :one
-- Returns how many jobs the destination has refused since one last got through. A job counts only the first time.
INSERT INTO messaging_job_refusals AS r (destination, jobs) VALUES (sqlc.arg(destination), sqlc.arg(is_new)::boolean::integer)
ON CONFLICT (destination) DO UPDATE SET jobs = least(r.jobs + excluded.jobs, 1000000)
RETURNING jobs, coalesce(recovered_at > now() - sqlc.arg(attempt_age)::interval, false)::boolean AS has_recovered;

-- name: ReviveRefused :exec
-- These were parked for a refusal that has turned out to be their destination's.
UPDATE messaging_jobs j SET state = CASE WHEN j.schedule IS NULL THEN 'waiting' ELSE 'following' END, due_at = now(), spent = 0
FROM messaging_job_refusals r
WHERE r.destination = sqlc.arg(destination) AND j.state = 'parked' AND j.destination = r.destination AND j.refused_at >= r.since
  AND r.jobs >= sqlc.arg(enough)::integer;

-- name: ClearRefusals :exec
UPDATE messaging_job_refusals
SET jobs = 0, since = now(), recovered_at = CASE WHEN jobs >= sqlc.arg(enough)::integer THEN now() ELSE recovered_at END
WHERE destination = sqlc.arg(destination) AND jobs > 0;

-- name: PruneRefusals :execrows
DELETE FROM messaging_job_refusals r
WHERE r.since < now() - sqlc.arg(retention)::interval AND NOT EXISTS (SELECT FROM messaging_job_pauses p WHERE p.destination = r.destination);

-- name: Pause :exec
-- The wait for the next probe is a quarter of the pause so far, from 1 to 30 seconds, unless the destination has asked for longer.
INSERT INTO messaging_job_pauses AS p (destination, reason, holds_all, not_before, probe_at)
VALUES (@destination, @reason, @holds_all, now() + @wait::interval, now() + greatest(@wait::interval, interval '1 second'))
ON CONFLICT (destination) DO UPDATE
SET reason = excluded.reason, holds_all = excluded.holds_all, probe = NULL, resumed = false, probed_at = now(),
    not_before = greatest(p.not_before, excluded.not_before),
    probe_at = greatest(p.not_before, excluded.probe_at, now() + least((now() - p.since) / 4, interval '30 seconds'));

-- name: Resume :exec
-- An attempt that began before the destination asked for a wait does not end that wait.
UPDATE messaging_job_pauses SET resumed = true, not_before = '-infinity'
WHERE destination = @destination AND NOT resumed AND (not_before <= now() OR probed_at < now() - @attempt_age::interval);

-- name: LockPause :one
-- Whoever holds this row is the only one to move its jobs in or out of 'paused'.
SELECT p.resumed, (p.probe_at <= now())::boolean AS probe_due, (p.probed_at <= now() - interval '1 second' AND p.not_before <= now() AND NOT EXISTS (
    SELECT FROM messaging_jobs j WHERE j.id = p.probe AND (j.state = 'running' OR j.state IN ('waiting', 'queued') AND p.probe_at > now())
))::boolean AS may_probe
FROM messaging_job_pauses p WHERE p.destination = $1 FOR UPDATE SKIP LOCKED;

-- name: Shelve :execrows
-- Takes a destination's due jobs out of the way of claims, until their time limits.
UPDATE messaging_jobs j SET state = 'paused', due_at = j.first_due_at + due.time_limit
FROM (
    SELECT w.id, k.time_limit FROM messaging_job_pauses p, messaging_job_kinds k, LATERAL (
        SELECT d.id FROM messaging_jobs d
        WHERE d.kind = k.kind AND d.state = 'waiting' AND d.due_at <= now() AND d.destination = p.destination
          AND d.id IS DISTINCT FROM p.probe AND (p.holds_all OR d.refused_at IS NOT NULL)
        LIMIT sqlc.arg(max_rows) FOR UPDATE SKIP LOCKED
    ) w
    WHERE p.destination = sqlc.arg(destination)
) due
WHERE j.id = due.id;

-- name: ShelveQueued :execrows
-- Does the same for those that wait for a limit, which would otherwise take the turns of other destinations.
UPDATE messaging_jobs j SET state = 'paused', first_due_at = j.first_due_at + (now() - j.due_at), due_at = j.first_due_at + (now() - j.due_at) + due.time_limit
FROM (
    SELECT w.id, k.time_limit FROM messaging_job_pauses p, messaging_job_kinds k, LATERAL (
        SELECT d.id FROM messaging_jobs d
        WHERE d.kind = k.kind AND d.state = 'queued' AND d.destination = p.destination
          AND d.id IS DISTINCT FROM p.probe AND (p.holds_all OR d.refused_at IS NOT NULL)
        LIMIT sqlc.arg(max_rows) FOR UPDATE SKIP LOCKED
    ) w
    WHERE p.destination = sqlc.arg(destination)
) due
WHERE j.id = due.id;

-- name: ChooseProbe :execrows
-- A recent job that has not been refused goes first, since the trouble may be only that of those before it. Failing that,
-- and if one is due, the probe is at random among the oldest, so that a job which is always refused cannot keep the rest paused.
WITH chosen AS (
    UPDATE messaging_jobs j SET state = 'waiting', due_at = now()
    WHERE j.state = 'paused' AND j.id = coalesce((
        SELECT newest.id FROM (
            SELECT n.id, n.refused_at, n.first_due_at FROM messaging_jobs n WHERE n.destination = sqlc.arg(destination) AND n.state = 'paused'
            ORDER BY n.first_due_at DESC LIMIT 100
        ) newest WHERE newest.refused_at IS NULL ORDER BY newest.first_due_at DESC LIMIT 1
    ), (
        SELECT oldest.id FROM (
            SELECT o.id FROM messaging_jobs o WHERE o.destination = sqlc.arg(destination) AND o.state = 'paused'
            ORDER BY o.first_due_at LIMIT 100
        ) oldest WHERE sqlc.arg(probe_due)::boolean ORDER BY random() LIMIT 1
    ))
    RETURNING j.id
)
UPDATE messaging_job_pauses p SET probe = chosen.id, probed_at = now(), probe_at = now() + interval '5 seconds'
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
