-- name: NoteRefusal :one
-- Returns how many jobs the destination has refused since one last got through. A job counts only the first time.
INSERT INTO messaging_job_refusals AS r (destination, jobs) VALUES (sqlc.arg(destination), sqlc.arg(is_new)::boolean::integer)
ON CONFLICT (destination) DO UPDATE SET jobs = least(r.jobs + excluded.jobs, 1000000)
RETURNING jobs, coalesce(recovered_at > now() - sqlc.arg(attempt_age)::interval, false)::boolean AS has_recovered;

-- name: ReviveRefused :exec
-- These were parked for a refusal that has turned out to be their destination's.
UPDATE messaging_jobs j SET state = CASE WHEN j.schedule IS NULL THEN 'waiting' ELSE 'following' END, due_at = now(), spent = 0, workflow = NULL
FROM messaging_job_refusals r
WHERE r.destination = sqlc.arg(destination) AND j.state = 'parked' AND j.workflow IS DISTINCT FROM 'review' AND j.destination = r.destination AND j.refused_at >= r.since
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
SET reason = excluded.reason, holds_all = excluded.holds_all, probed_at = now(),
    not_before = greatest(p.not_before, excluded.not_before),
    probe_at = greatest(p.not_before, excluded.probe_at, now() + least((now() - p.since) / 4, interval '30 seconds'));

-- name: Resume :execrows
-- An attempt that began before the destination asked for a wait does not end that wait.
DELETE FROM messaging_job_pauses WHERE destination = @destination AND (not_before <= now() OR probed_at < now() - @attempt_age::interval);

-- name: PrunePauses :execrows
-- A pause ends when it has had no job to probe with for a minute.
DELETE FROM messaging_job_pauses p
WHERE p.probe_at < now() - interval '1 minute' AND NOT EXISTS (SELECT FROM messaging_job_lanes l WHERE l.destination = p.destination);
