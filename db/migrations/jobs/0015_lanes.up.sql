ALTER TABLE messaging_jobs
    ADD COLUMN priority integer NOT NULL DEFAULT 0,
    -- Its place in its lane, while it is queued or paused.
    ADD COLUMN rank timestamptz,
    -- Set for a parked job that is part of a workflow's review: 'waits' if the workflow still takes its answer, or else 'review'.
    ADD COLUMN workflow text;

-- One row for each kind and destination whose due jobs could not start at once.
CREATE TABLE messaging_job_lanes (
    destination text COLLATE "C" NOT NULL,
    kind        text COLLATE "C" NOT NULL,
    -- When it may next start a job, or else when to ask again.
    next_at     timestamptz NOT NULL,
    -- No queued job has a lower rank, so a scan can start past those that have left.
    from_rank   timestamptz NOT NULL,
    PRIMARY KEY (destination, kind)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 1000);
CREATE INDEX messaging_job_lanes_next ON messaging_job_lanes (kind, next_at);

-- The scheduler sorts these into lanes. The wait for a limit does not count against a job's time.
UPDATE messaging_jobs SET state = 'waiting', first_due_at = least(now(), first_due_at + (now() - due_at)) WHERE state = 'queued';
UPDATE messaging_jobs SET state = 'waiting', due_at = least(first_due_at, now()) WHERE state = 'paused';

DELETE FROM messaging_job_pauses WHERE resumed;
ALTER TABLE messaging_job_pauses DROP COLUMN probe, DROP COLUMN resumed;
ALTER TABLE messaging_job_kinds ADD COLUMN limit_group text NOT NULL DEFAULT '', ADD COLUMN limits text NOT NULL DEFAULT '';
DROP FUNCTION messaging_add_and_claim_job;

-- How each job stands, as every list and count shows it.
CREATE VIEW messaging_job_standings AS
SELECT j.id, j.kind, j.destination, j.state, j.key, j.shared_key, j.headers, j.attempts, j.unknown, j.last_error, j.priority, j.rank, j.workflow,
       j.aggregate_id, j.correlation_id, j.causation_id, j.created_at, j.first_due_at, j.due_at, j.ended_at, j.not_before,
       (CASE WHEN j.state NOT IN ('waiting', 'following', 'queued', 'paused') THEN j.state
             WHEN j.attempts = 0 AND j.due_at > now() THEN 'timed'
             WHEN h.actor IS NOT NULL OR p.reason IS NOT NULL THEN 'paused'
             WHEN j.attempts > 0 THEN 'retrying'
             ELSE 'waiting' END)::text AS standing,
       coalesce(h.actor, '')::text AS paused_by, coalesce(h.reason, p.reason, '')::text AS paused_why
FROM messaging_jobs j
LEFT JOIN LATERAL (SELECT o.actor, o.reason FROM messaging_job_holds o WHERE o.kind = j.kind AND o.destination IN ('', j.destination) LIMIT 1) h ON true
LEFT JOIN messaging_job_pauses p ON p.destination = j.destination AND j.not_before IS NULL AND (p.holds_all OR j.refused_at IS NOT NULL);
