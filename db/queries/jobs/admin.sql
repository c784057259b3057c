-- name: ListKinds :many
-- Every kind that a replica runs or that has a live job, found by skipping through the index. A kind is known
-- while a replica has announced it within known_for.
WITH RECURSIVE live (kind) AS (
    SELECT min(a.kind) FROM messaging_jobs a WHERE a.state IN ('waiting', 'running')
    UNION ALL
    SELECT (SELECT min(b.kind) FROM messaging_jobs b WHERE b.state IN ('waiting', 'running') AND b.kind > live.kind)
    FROM live WHERE live.kind IS NOT NULL
)
SELECT names.kind::text AS kind,
       EXISTS (SELECT FROM messaging_job_kinds k WHERE k.kind = names.kind AND k.seen_at > now() - sqlc.arg(known_for)::interval) AS known
FROM (SELECT live.kind FROM live WHERE live.kind IS NOT NULL UNION SELECT announced.kind FROM messaging_job_kinds announced) names
ORDER BY 1;

-- name: CountJobs :many
-- Each count stops at count_limit. Timers that are not yet due are not counted.
WITH troubled AS (
    (SELECT a.kind, a.standing, a.unknown, a.due_at, '' AS error FROM messaging_job_standings a
     WHERE a.state = 'waiting' AND a.attempts > 0 AND a.due_at > now() LIMIT sqlc.arg(count_limit)::integer)
    UNION ALL
    (SELECT c.kind, 'parked', c.unknown, c.due_at, c.last_error FROM messaging_jobs c WHERE c.state = 'parked' AND c.workflow IS NULL LIMIT sqlc.arg(count_limit)::integer)
    UNION ALL
    (SELECT p.kind, 'put off', false, p.first_due_at, p.last_error FROM messaging_jobs p
     WHERE p.state = 'waiting' AND p.attempts > 0 AND p.not_before IS NOT NULL LIMIT sqlc.arg(count_limit)::integer)
    UNION ALL
    -- Under a limit, a job is late only by as much as its lane is.
    SELECT k.kind, q.standing, q.unknown, q.due_at, '' FROM messaging_job_kinds k, (VALUES (true), (false)) lanes (are_due), LATERAL (
        SELECT CASE WHEN j.standing = 'paused' THEN 'paused' WHEN lanes.are_due THEN 'due' ELSE 'queued' END AS standing, j.unknown,
               CASE WHEN k.limits = '' THEN j.due_at ELSE l.next_at END AS due_at
        FROM messaging_job_lanes l, LATERAL (
            SELECT s.standing, s.unknown, s.due_at FROM messaging_job_standings s
            WHERE s.kind = l.kind AND s.destination = l.destination AND s.state IN ('queued', 'paused') ORDER BY s.state, s.rank LIMIT sqlc.arg(count_limit)::integer
        ) j
        WHERE l.kind = k.kind AND (l.next_at <= now()) = lanes.are_due LIMIT sqlc.arg(count_limit)::integer
    ) q
    UNION ALL
    SELECT due.kind, due.standing, due.unknown, due.due_at, '' FROM (SELECT unnest(sqlc.arg(kinds)::text[]) AS name) k, (VALUES ('waiting'), ('running')) states (name), LATERAL (
        SELECT d.kind, CASE WHEN d.standing = 'paused' THEN 'paused' ELSE 'due' END AS standing, (d.unknown OR d.state = 'running') AS unknown, d.due_at
        FROM messaging_job_standings d
        WHERE d.kind = k.name AND d.state IN ('waiting', 'running') AND d.state = states.name AND d.due_at <= now()
        ORDER BY d.due_at LIMIT sqlc.arg(count_limit)::integer
    ) due
)
SELECT kind::text AS kind, standing::text AS standing, count(*) AS jobs, count(*) FILTER (WHERE unknown) AS unknown,
       extract(epoch FROM now() - min(due_at))::float8 AS oldest_seconds, min(due_at)::timestamptz AS since,
       coalesce((array_agg(error ORDER BY due_at) FILTER (WHERE error <> ''))[1], '')::text AS error
FROM troubled GROUP BY kind, standing;

-- name: CountFailing :many
-- The jobs that have been tried more than once, and were first due more than failing_for ago.
WITH failing AS (
    (SELECT w.kind, w.first_due_at, w.last_error FROM messaging_jobs w
     WHERE w.state = 'waiting' AND w.attempts > 1 AND w.last_error <> '' AND w.first_due_at < now() - sqlc.arg(failing_for)::interval
     LIMIT sqlc.arg(count_limit)::integer)
    UNION ALL
    SELECT r.kind, r.first_due_at, r.last_error FROM messaging_jobs r
    WHERE r.kind = ANY(sqlc.arg(kinds)::text[]) AND r.state = 'running' AND r.due_at BETWEEN now() AND now() + interval '1 minute'
      AND r.attempts > 2 AND r.last_error <> '' AND r.first_due_at < now() - sqlc.arg(failing_for)::interval
)
SELECT kind::text AS kind, count(*) AS jobs, min(first_due_at)::timestamptz AS since, (array_agg(last_error ORDER BY first_due_at))[1]::text AS error
FROM failing GROUP BY kind;

-- name: ListPauses :many
-- A pause that has no job is left out once its probe is overdue.
SELECT p.destination, p.reason, p.since, ARRAY(SELECT l.kind FROM messaging_job_lanes l WHERE l.destination = p.destination ORDER BY 1)::text[] AS kinds, (
    SELECT count(*) FROM (
        SELECT FROM messaging_job_lanes l JOIN messaging_jobs j ON j.kind = l.kind AND j.destination = l.destination AND j.state IN ('queued', 'paused')
        WHERE l.destination = p.destination LIMIT 10000
    ) waiting
) AS jobs
FROM messaging_job_pauses p
WHERE p.probe_at > now() - interval '1 minute' OR EXISTS (SELECT FROM messaging_job_lanes l WHERE l.destination = p.destination)
ORDER BY p.since LIMIT sqlc.arg(max_rows);

-- name: FindJobs :many
SELECT id, kind, destination, state, attempts, unknown, last_error, aggregate_id, correlation_id, causation_id,
       created_at, first_due_at, due_at, ended_at, not_before, priority, standing, paused_by, paused_why, workflow
FROM messaging_job_standings
WHERE id = ANY(sqlc.arg(ids)::uuid[]) OR aggregate_id = ANY(sqlc.arg(aggregate_ids)::text[]) OR causation_id = ANY(sqlc.arg(causation_ids)::text[])
ORDER BY created_at, id LIMIT sqlc.arg(max_rows);

-- name: ListStuck :many
-- Parked jobs, those that the other side has put off for long, and due ones of the kinds that no replica knows.
SELECT id, kind, destination, state, attempts, unknown, last_error, aggregate_id, correlation_id, causation_id,
       created_at, first_due_at, due_at, ended_at, not_before, priority, standing, paused_by, paused_why, workflow
FROM messaging_job_standings
WHERE id < sqlc.arg(before)
  AND (state = 'parked' AND workflow IS DISTINCT FROM 'review' OR state = 'waiting' AND attempts > 0 AND not_before IS NOT NULL OR kind = ANY(sqlc.arg(unknown_kinds)::text[]) AND (state IN ('waiting', 'running') AND due_at <= now() OR state IN ('queued', 'paused')))
ORDER BY id DESC LIMIT sqlc.arg(max_rows);

-- name: ArgumentsOf :one
SELECT args FROM messaging_jobs WHERE id = $1;

-- name: ListDestinations :many
-- Of the jobs that are remembered. The one that is asked for comes first.
SELECT d.destination FROM (SELECT DISTINCT j.destination FROM messaging_jobs j WHERE j.kind = @kind) d
ORDER BY lower(d.destination COLLATE "default") <> lower(sqlc.arg(near)::text) LIMIT 100000;

-- name: ListAttempts :many
-- The last 20 of each job.
SELECT a.* FROM (SELECT unnest(sqlc.arg(ids)::uuid[]) AS id) j, LATERAL (
    SELECT l.job_id, l.attempt, l.started_at, l.finished_at, l.outcome, l.error FROM messaging_job_attempts l
    WHERE l.job_id = j.id ORDER BY l.attempt DESC LIMIT 20
) a
ORDER BY a.job_id, a.attempt;

-- name: Retry :execrows
-- A parked run of a schedule takes its turn again, so that it overlaps no other.
UPDATE messaging_jobs
SET state = CASE WHEN state = 'parked' AND schedule IS NOT NULL THEN 'following' ELSE 'waiting' END,
    due_at = now(), first_due_at = now(), spent = 0, not_before = NULL, refused_at = NULL, aborted = false, workflow = NULL
WHERE id = $1 AND (state = 'parked' AND workflow IS DISTINCT FROM 'review' OR state = 'waiting' AND not_before IS NOT NULL);

-- name: LockIfStuck :one
SELECT id FROM messaging_jobs
WHERE id = sqlc.arg(id)
  AND (state = 'parked' OR state = 'waiting' AND not_before IS NOT NULL OR kind = ANY(sqlc.arg(unknown_kinds)::text[]) AND (state IN ('waiting', 'running') AND due_at <= now() OR state IN ('queued', 'paused')))
FOR UPDATE;
