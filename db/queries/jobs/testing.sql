-- name: ListUnended :many
SELECT j.id, coalesce(j.key, j.shared_key, '')::text AS key, j.destination, j.args, j.state, s.standing, j.attempts, j.last_error, j.due_at
FROM messaging_jobs j JOIN messaging_job_standings s ON s.id = j.id WHERE j.kind = $1 AND j.ended_at IS NULL ORDER BY j.due_at, j.id;

-- name: NextMoment :one
-- When the next thing falls due: a job, a schedule, or the turn of a lane that nobody has paused.
SELECT least(
    sqlc.arg(latest)::timestamptz,
    (SELECT min(j.due_at) FROM messaging_jobs j WHERE j.state IN ('waiting', 'running') AND j.due_at > now()),
    (SELECT min(s.next_due) FROM messaging_job_schedules s WHERE s.next_due > now()),
    (SELECT min(l.next_at) FROM messaging_job_lanes l
     WHERE l.next_at > now() AND NOT EXISTS (SELECT FROM messaging_job_holds h WHERE h.kind = l.kind AND h.destination = l.destination))
)::timestamptz;
