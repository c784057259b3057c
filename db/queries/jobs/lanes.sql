-- name: LockLanes :exec
-- Replicas count and claim one at a time. One that freezes loses the lock with its transaction.
SELECT set_config('idle_in_transaction_session_timeout', '5s', true),
       pg_advisory_xact_lock(hashtext('messaging_job_limits'), hashtext(sqlc.arg(limit_group)::text));

-- name: Sort :many
-- Locks the jobs that have fallen due. If all can start at once, those with a clear way are left for Claim, and any other joins
-- its lane. Beyond a full batch it also takes the newest and the urgent, so that a flood from one destination delays no other.
WITH oldest AS (
    SELECT o.id, o.destination, o.due_at, octet_length(o.args) AS bytes FROM messaging_jobs o
    WHERE o.kind = @kind AND o.state = 'waiting' AND o.due_at >= now() - sqlc.arg(look_back)::interval AND o.due_at <= statement_timestamp()
    ORDER BY o.due_at LIMIT sqlc.arg(max_rows)::integer FOR UPDATE SKIP LOCKED
), newest AS (
    SELECT n.id FROM messaging_jobs n
    WHERE (SELECT count(*) FROM oldest) = sqlc.arg(max_rows)::integer AND n.kind = @kind AND n.state = 'waiting'
      AND n.due_at <= statement_timestamp() AND n.due_at > (SELECT max(oldest.due_at) FROM oldest)
    ORDER BY n.due_at DESC LIMIT 20 FOR UPDATE SKIP LOCKED
), urgent AS (
    SELECT u.id FROM messaging_jobs u
    WHERE (SELECT count(*) FROM oldest) = sqlc.arg(max_rows)::integer AND u.kind = @kind AND u.state = 'waiting' AND u.priority > 0
      AND u.due_at <= statement_timestamp()
    ORDER BY u.due_at LIMIT sqlc.arg(max_rows)::integer FOR UPDATE SKIP LOCKED
), clear AS (
    SELECT d.destination FROM (SELECT oldest.destination, max(oldest.bytes) AS bytes FROM oldest GROUP BY oldest.destination) d
    WHERE (SELECT count(*) FROM oldest) <= CASE WHEN d.destination = @kind THEN sqlc.arg(room)::integer ELSE sqlc.arg(named_room)::integer END
      AND d.bytes <= sqlc.arg(small_bytes)::integer
      AND (SELECT 1 FROM messaging_job_lanes l WHERE l.destination = d.destination AND l.kind = @kind) IS NULL
      AND (SELECT 1 FROM messaging_job_pauses p WHERE p.destination = d.destination) IS NULL
      AND (SELECT 1 FROM messaging_job_holds h WHERE h.kind = @kind AND h.destination IN ('', d.destination) LIMIT 1) IS NULL
), queued AS (
    -- A job that its destination has refused is paused, so that it takes no turn from those that may get through.
    UPDATE messaging_jobs j
    SET state = CASE WHEN j.refused_at IS NULL THEN 'queued' ELSE 'paused' END,
        rank = CASE WHEN j.refused_at IS NULL THEN j.due_at ELSE j.first_due_at END - j.priority * interval '1 hour'
    WHERE j.id = ANY(ARRAY(
        SELECT oldest.id FROM oldest WHERE oldest.destination NOT IN (SELECT clear.destination FROM clear)
        UNION ALL SELECT newest.id FROM newest UNION ALL SELECT urgent.id FROM urgent
    ))
    RETURNING j.destination, j.rank
), joined AS (
    INSERT INTO messaging_job_lanes AS l (destination, kind, next_at, from_rank)
    SELECT queued.destination, @kind, statement_timestamp(), min(queued.rank) FROM queued GROUP BY queued.destination
    ON CONFLICT (destination, kind) DO UPDATE SET next_at = least(l.next_at, excluded.next_at), from_rank = least(l.from_rank, excluded.from_rank)
    WHERE l.next_at > excluded.next_at OR l.from_rank > excluded.from_rank
)
SELECT oldest.id, oldest.destination, (now() - oldest.due_at)::interval AS age,
       (oldest.destination IN (SELECT clear.destination FROM clear))::boolean AS is_clear
FROM oldest ORDER BY oldest.due_at;

-- name: DueLanes :many
-- Locks the lanes whose turn has come, and returns each with its share of jobs and with all that may hold it back. A lane
-- has a row for each of those jobs, or one row with no id. In a group, each kind's default destination counts as the same one.
WITH lanes AS (
    SELECT l.destination, l.next_at, l.from_rank,
           CASE WHEN l.destination = l.kind AND sqlc.arg(limit_group)::text <> l.kind THEN '' ELSE l.destination END AS counted_as
    FROM messaging_job_lanes l
    WHERE l.kind = @kind AND l.next_at >= now() - sqlc.arg(look_back)::interval AND l.next_at <= statement_timestamp()
      AND l.destination <> ALL(sqlc.arg(saturated)::text[])
      AND NOT EXISTS (SELECT FROM messaging_job_holds whole WHERE whole.kind = @kind AND whole.destination = '')
    ORDER BY l.next_at LIMIT sqlc.arg(room)::integer FOR UPDATE SKIP LOCKED
), share AS (
    SELECT ceil(sqlc.arg(room)::integer / greatest(count(*), 1)::float8)::integer AS jobs FROM lanes
), running AS (
    SELECT CASE WHEN r.destination = r.kind AND sqlc.arg(limit_group)::text <> r.kind THEN '' ELSE r.destination END AS counted_as, count(*) AS jobs
    FROM messaging_jobs r
    WHERE sqlc.arg(counts_running)::boolean AND r.state = 'running' AND r.due_at > now()
      AND r.kind = ANY(ARRAY(SELECT k.kind FROM messaging_job_kinds k WHERE k.limit_group = sqlc.arg(limit_group)::text UNION SELECT @kind))
    GROUP BY 1
)
SELECT lanes.destination, lanes.counted_as::text AS counted_as, (now() - lanes.next_at)::interval AS age,
       (SELECT true FROM messaging_job_holds h WHERE h.kind = @kind AND h.destination = lanes.destination) IS NOT NULL AS is_held,
       coalesce((SELECT running.jobs FROM running WHERE running.counted_as = lanes.counted_as), 0)::integer AS running,
       coalesce(starts.jobs, 0)::integer AS started, coalesce(starts.first_ends - clock_timestamp(), interval '0')::interval AS start_frees_in,
       (p.destination IS NOT NULL)::boolean AS is_down, coalesce(p.holds_all, false)::boolean AS holds_all,
       -- A job that has come since the last probe may have none of the others' trouble, so it waits only a second.
       coalesce(greatest(p.not_before, least(p.probe_at, CASE WHEN fresh.due_at > p.probed_at THEN p.probed_at + interval '1 second' END)) - now(), interval '0')::interval AS probe_in,
       coalesce(job.id, '00000000-0000-0000-0000-000000000000')::uuid AS id, coalesce(job.role, '')::text AS role,
       coalesce(job.bytes, 0)::integer AS bytes, coalesce(now() - job.first_due_at, interval '0')::interval AS job_age
FROM lanes
LEFT JOIN LATERAL (SELECT o.destination, o.holds_all, o.not_before, o.probe_at, o.probed_at FROM messaging_job_pauses o WHERE o.destination = lanes.destination OFFSET 0) p ON true
LEFT JOIN LATERAL (
    SELECT sum(s.jobs) AS jobs, min(s.counts_until) AS first_ends FROM messaging_job_starts s
    WHERE sqlc.arg(counts_starts)::boolean AND s.kind = sqlc.arg(limit_group)::text AND s.destination = lanes.counted_as AND s.counts_until > now()
) starts ON true
LEFT JOIN LATERAL (
    SELECT f.id, f.due_at FROM messaging_jobs f
    WHERE p.holds_all AND f.kind = @kind AND f.destination = lanes.destination AND f.state = 'queued' ORDER BY f.rank DESC LIMIT 1
) fresh ON true
LEFT JOIN LATERAL (
    SELECT queued.id, queued.role, queued.rank, queued.first_due_at, queued.bytes FROM (
        SELECT q.id, 'queued' AS role, q.rank, q.first_due_at, octet_length(q.args) AS bytes FROM messaging_jobs q
        WHERE q.kind = @kind AND q.destination = lanes.destination AND q.state = 'queued' AND q.rank >= lanes.from_rank
        ORDER BY q.rank LIMIT (SELECT share.jobs FROM share) FOR UPDATE SKIP LOCKED
    ) queued
    UNION ALL
    SELECT refused.id, 'refused', refused.rank, refused.first_due_at, refused.bytes FROM (
        SELECT w.id, w.rank, w.first_due_at, octet_length(w.args) AS bytes FROM messaging_jobs w
        WHERE w.kind = @kind AND w.destination = lanes.destination AND w.state = 'paused'
        ORDER BY w.rank LIMIT (SELECT share.jobs FROM share) FOR UPDATE SKIP LOCKED
    ) refused
    UNION ALL
    -- The probe is the newest job that has not been refused. Failing that it is any of the oldest, so that one which is always
    -- refused cannot keep the rest paused.
    SELECT probe.id, 'probe', probe.rank, probe.first_due_at, probe.bytes FROM (
        SELECT c.id, c.rank, c.first_due_at, octet_length(c.args) AS bytes FROM messaging_jobs c
        WHERE p.destination IS NOT NULL AND c.id = coalesce(fresh.id, (
            SELECT e.id FROM (
                SELECT a.id FROM messaging_jobs a WHERE a.kind = @kind AND a.destination = lanes.destination AND a.state = 'paused' ORDER BY a.rank LIMIT 100
            ) e ORDER BY random() LIMIT 1
        )) AND c.ended_at IS NULL AND c.state <> 'waiting' FOR UPDATE SKIP LOCKED
    ) probe
) job ON true
ORDER BY lanes.next_at, lanes.destination, job.rank;

-- name: Claim :many
-- Gives the jobs their leases, and writes their attempts in the ledger. Unless the scheduler has chosen and locked them, it
-- takes only a job that Sort would find clear. A wait in a lane counts against a job's time only if its destination is down.
WITH claimed AS (
    UPDATE messaging_jobs j
    SET state = 'running', attempts = j.attempts + 1, due_at = statement_timestamp() + sqlc.arg(lease)::interval,
        first_due_at = CASE WHEN j.state = 'waiting' OR (SELECT true FROM messaging_job_pauses p WHERE p.destination = j.destination) THEN j.first_due_at
                            ELSE least(now(), j.first_due_at + (now() - j.due_at)) END
    WHERE j.id = ANY(sqlc.arg(ids)::uuid[]) AND (sqlc.arg(chosen)::boolean OR j.state = 'waiting' AND j.due_at <= statement_timestamp()
      AND (SELECT 1 FROM messaging_job_lanes l WHERE l.destination = j.destination AND l.kind = j.kind) IS NULL
      AND (SELECT 1 FROM messaging_job_pauses p WHERE p.destination = j.destination) IS NULL
      AND (SELECT 1 FROM messaging_job_holds h WHERE h.kind = j.kind AND h.destination IN ('', j.destination) LIMIT 1) IS NULL)
    RETURNING j.id, coalesce(j.key, j.shared_key) AS key, j.aborted, j.destination, j.args, j.attempts, j.spent, j.deaths, j.crashes, j.unknown, j.progress, j.last_error,
              j.aggregate_id, j.aggregate_owner, j.correlation_id, j.causation_id, j.traceparent, j.tracestate, j.headers,
              coalesce(j.not_before > now(), false)::boolean AS too_early, (j.refused_at IS NOT NULL)::boolean AS refused_before,
              (statement_timestamp() - j.first_due_at)::interval AS age,
              coalesce((SELECT p.holds_all OR j.refused_at IS NOT NULL FROM messaging_job_pauses p WHERE p.destination = j.destination), false)::boolean AS probing,
              coalesce((SELECT r.jobs > 0 FROM messaging_job_refusals r WHERE r.destination = j.destination), false)::boolean AS has_refused
), started AS (
    INSERT INTO messaging_job_attempts (job_id, attempt, started_at) SELECT id, attempts, statement_timestamp() FROM claimed
)
SELECT * FROM claimed;

-- name: EndTurns :exec
-- Sends each lane to the back, or to when it may next start a job. One that is empty goes.
WITH turns AS (
    SELECT t.destination, t.wait, (
        SELECT q.rank FROM messaging_jobs q WHERE q.kind = @kind AND q.destination = t.destination AND q.state = 'queued'
          AND q.rank >= (SELECT o.from_rank FROM messaging_job_lanes o WHERE o.destination = t.destination AND o.kind = @kind)
        ORDER BY q.rank LIMIT 1
    ) AS first_queued, (
        SELECT w.rank FROM messaging_jobs w WHERE w.kind = @kind AND w.destination = t.destination AND w.state = 'paused' ORDER BY w.rank LIMIT 1
    ) AS first_refused
    FROM (SELECT unnest(sqlc.arg(destinations)::text[]) AS destination, unnest(sqlc.arg(waits)::interval[]) AS wait) t
), emptied AS (
    DELETE FROM messaging_job_lanes e
    WHERE e.kind || '' = @kind AND e.destination = ANY(ARRAY(SELECT turns.destination FROM turns WHERE coalesce(turns.first_queued, turns.first_refused) IS NULL))
)
INSERT INTO messaging_job_lanes (destination, kind, next_at, from_rank)
SELECT turns.destination, @kind, clock_timestamp() + turns.wait, coalesce(turns.first_queued, 'infinity') FROM turns
WHERE coalesce(turns.first_queued, turns.first_refused) IS NOT NULL
ON CONFLICT (destination, kind) DO UPDATE SET next_at = excluded.next_at, from_rank = excluded.from_rank;

-- name: WakeLanes :exec
-- Gives a turn to every lane of the destinations.
UPDATE messaging_job_lanes SET next_at = statement_timestamp()
WHERE destination = ANY(sqlc.arg(destinations)::text[]) AND greatest(next_at, now()) > now();

-- name: NoteProbes :exec
-- The next comes sooner if this one is refused.
UPDATE messaging_job_pauses SET probed_at = now(), probe_at = now() + interval '30 seconds' WHERE destination = ANY(sqlc.arg(destinations)::text[]);

-- name: ReserveStarts :exec
INSERT INTO messaging_job_starts (claim, destination, kind, jobs, counts_until)
SELECT sqlc.arg(claim), d.name, sqlc.arg(limit_group), count(*), now() + sqlc.arg(count_for)::interval
FROM (SELECT unnest(sqlc.arg(destinations)::text[]) AS name) d GROUP BY d.name;

-- name: ConfirmStarts :exec
UPDATE messaging_job_starts SET counts_until = clock_timestamp() + sqlc.arg(count_for)::interval WHERE claim = sqlc.arg(claim);

-- name: PruneStarts :execrows
DELETE FROM messaging_job_starts
WHERE ctid = ANY(ARRAY(SELECT s.ctid FROM messaging_job_starts s WHERE s.counts_until < now() - interval '1 minute' LIMIT sqlc.arg(max_rows)));
