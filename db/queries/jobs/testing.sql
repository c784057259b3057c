-- name: ListUnended :many
SELECT id, coalesce(key, shared_key, '')::text AS key, destination, args, state, attempts, last_error, due_at FROM messaging_jobs
WHERE kind = $1 AND ended_at IS NULL ORDER BY due_at, id;

-- name: NextMoment :one
-- When the next thing falls due: a job, a schedule, a start under a rate, or the probe of a destination that is down.
SELECT least(
    sqlc.arg(latest)::timestamptz,
    (SELECT min(j.due_at) FROM messaging_jobs j WHERE j.state IN ('waiting', 'running', 'paused') AND j.due_at > now()),
    (SELECT min(s.next_due) FROM messaging_job_schedules s WHERE s.next_due > now()),
    (SELECT min(r.counts_until) FROM messaging_job_starts r WHERE r.counts_until > now()),
    (SELECT min(p.probe_at) FROM messaging_job_pauses p WHERE p.probe_at > now())
)::timestamptz;
