-- name: LockSchedule :one
-- A schedule that is new has missed nothing.
INSERT INTO messaging_job_schedules AS s (name, spec, declared_at, added_through, next_due) VALUES ($1, $2, now(), now(), now())
ON CONFLICT (name) DO UPDATE SET name = s.name
RETURNING s.spec, s.declared_at, s.added_through, clock_timestamp()::timestamptz AS now;

-- name: SaveSchedule :exec
UPDATE messaging_job_schedules SET spec = $2, declared_at = $3, added_through = $4, next_due = $5 WHERE name = $1;

-- name: JoinSchedule :exec
-- Makes a job that has just been added the schedule's latest. It follows the earlier ones.
WITH joined AS (
    UPDATE messaging_jobs j SET schedule = sqlc.arg(name)::text, state = 'following', due_at = sqlc.arg(due)
    WHERE j.id = sqlc.arg(id) AND j.schedule IS NULL RETURNING j.id
)
UPDATE messaging_job_schedules s SET last_job = joined.id FROM joined WHERE s.name = sqlc.arg(name)::text;

-- name: ListSchedules :many
SELECT s.name, s.spec, s.next_due,
       extract(epoch FROM now() - s.declared_at)::float8 AS seconds_since_declared,
       extract(epoch FROM now() - least(s.next_due, (
           SELECT min(f.due_at) FROM messaging_jobs f WHERE f.schedule = s.name AND f.ended_at IS NULL AND f.state = 'following'
       )))::float8 AS seconds_late,
       coalesce(s.last_job::text, '')::text AS last_job,
       coalesce((SELECT l.state FROM messaging_jobs l WHERE l.id = s.last_job), '')::text AS last_state,
       coalesce((SELECT t.first_due_at FROM messaging_jobs t WHERE t.id = s.last_job), now())::timestamptz AS last_run,
       (SELECT count(*) FROM messaging_jobs w WHERE w.schedule = s.name AND w.ended_at IS NULL AND w.state = 'following') AS following
FROM messaging_job_schedules s ORDER BY s.name;

-- name: PruneSchedules :execrows
DELETE FROM messaging_job_schedules s
WHERE s.name <> ALL(sqlc.arg(declared)::text[]) AND s.declared_at < now() - sqlc.arg(retention)::interval
  AND NOT EXISTS (SELECT FROM messaging_jobs j WHERE j.schedule = s.name AND j.ended_at IS NULL);

-- name: SkipOlderRuns :one
-- Of the runs that wait to start, only the latest stays. It takes the time of the first, which shows how late the schedule is.
WITH skipped AS (
    UPDATE messaging_jobs j SET state = 'cancelled', args = NULL, ended_at = now(), last_error = 'skipped, because a later run fell due before it could start'
    FROM messaging_job_schedules s
    WHERE s.name = $1 AND j.schedule = s.name AND j.ended_at IS NULL AND j.state = 'following' AND j.attempts = 0 AND j.id <> s.last_job
    RETURNING j.due_at, s.last_job
), kept AS (
    UPDATE messaging_jobs k SET due_at = (SELECT min(due_at) FROM skipped) WHERE k.id IN (SELECT last_job FROM skipped)
)
SELECT count(*) FROM skipped;
