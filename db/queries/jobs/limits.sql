-- name: LockKind :exec
-- Replicas count and claim one at a time. The statements after this one see all that the last replica claimed.
SELECT pg_advisory_xact_lock(hashtext('messaging_job_limits'), hashtext(sqlc.arg(kind)::text));

-- name: Usage :many
-- What each destination has used of its limits, and whether an operator has paused it. A job whose lease has ended has given
-- its slot back.
WITH used AS (
    SELECT j.destination, 1 AS running, 0 AS started, NULL::timestamptz AS counts_until, false AS held FROM messaging_jobs j
    WHERE j.kind = sqlc.arg(kind) AND j.state = 'running' AND j.due_at > now() AND j.due_at <= now() + 2 * sqlc.arg(lease)::interval
    UNION ALL
    SELECT s.destination, 0, s.jobs, s.counts_until, false FROM messaging_job_starts s WHERE s.kind = sqlc.arg(kind) AND s.counts_until > now()
    UNION ALL
    SELECT h.destination, 0, 0, NULL, true FROM messaging_job_holds h WHERE h.kind = sqlc.arg(kind)
)
SELECT destination::text AS destination, sum(running)::integer AS running, sum(started)::integer AS started, bool_or(held)::boolean AS held,
       coalesce(extract(epoch FROM min(counts_until) - clock_timestamp()), 0)::float8 AS seconds_to_next_start
FROM used GROUP BY destination;

-- name: Queue :execrows
-- Takes the due jobs of closed destinations out of the way of claims.
UPDATE messaging_jobs SET state = 'queued'
WHERE id = ANY(ARRAY(
    SELECT j.id FROM messaging_jobs j
    WHERE j.id = ANY(ARRAY(
        SELECT oldest.id FROM (
            SELECT d.id, d.destination FROM messaging_jobs d WHERE d.kind = sqlc.arg(kind) AND d.state = 'waiting' AND d.due_at <= now()
            ORDER BY d.due_at LIMIT sqlc.arg(max_rows)
        ) oldest WHERE sqlc.arg(all_closed)::boolean OR oldest.destination = ANY(sqlc.arg(closed)::text[])
    )) AND j.state = 'waiting' AND j.due_at <= now()
    FOR UPDATE SKIP LOCKED
));

-- name: Unqueue :exec
-- Puts back as many of the oldest jobs as each destination has room for. Their time limits do not count the wait.
WITH RECURSIVE lines (destination) AS (
    SELECT min(a.destination) FROM messaging_jobs a WHERE a.kind = sqlc.arg(kind) AND a.state = 'queued'
    UNION ALL
    SELECT (SELECT min(b.destination) FROM messaging_jobs b WHERE b.kind = sqlc.arg(kind) AND b.state = 'queued' AND b.destination > lines.destination)
    FROM lines WHERE lines.destination IS NOT NULL
), oldest AS (
    SELECT head.id FROM lines, LATERAL (
        SELECT q.id, q.due_at FROM messaging_jobs q WHERE q.kind = sqlc.arg(kind) AND q.state = 'queued' AND q.destination = lines.destination
        ORDER BY q.due_at
        LIMIT coalesce((sqlc.arg(rooms)::integer[])[array_position(sqlc.arg(in_use)::text[], lines.destination)], sqlc.arg(room)::integer)
    ) head
    WHERE lines.destination <> ALL(sqlc.arg(closed)::text[])
    ORDER BY head.due_at LIMIT sqlc.arg(max_rows)
)
UPDATE messaging_jobs SET state = 'waiting', first_due_at = least(now(), first_due_at + (now() - due_at))
WHERE messaging_jobs.id = ANY(ARRAY(
    SELECT j.id FROM messaging_jobs j WHERE j.id = ANY(ARRAY(SELECT oldest.id FROM oldest)) AND j.state = 'queued' FOR UPDATE SKIP LOCKED
));

-- name: ReserveStarts :exec
INSERT INTO messaging_job_starts (claim, destination, kind, jobs, counts_until)
SELECT sqlc.arg(claim), d.name, sqlc.arg(kind), count(*), now() + sqlc.arg(count_for)::interval
FROM (SELECT unnest(sqlc.arg(destinations)::text[]) AS name) d GROUP BY d.name;

-- name: ConfirmStarts :exec
UPDATE messaging_job_starts SET counts_until = clock_timestamp() + sqlc.arg(count_for)::interval WHERE claim = sqlc.arg(claim);

-- name: PruneStarts :execrows
DELETE FROM messaging_job_starts
WHERE claim = ANY(ARRAY(SELECT s.claim FROM messaging_job_starts s WHERE s.counts_until < now() - interval '1 minute' LIMIT sqlc.arg(max_rows)));
