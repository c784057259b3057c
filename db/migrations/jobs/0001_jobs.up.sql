CREATE TABLE messaging_jobs (
    id             uuid PRIMARY KEY,
    kind           text COLLATE "C" NOT NULL,
    key            text COLLATE "C",
    destination    text COLLATE "C" NOT NULL,
    -- JSON. It may hold personal data, and is erased when the job ends.
    args           bytea,
    state          text NOT NULL
        CHECK (state IN ('waiting', 'running', 'paused', 'parked', 'done', 'cancelled', 'discarded')),
    -- Waiting: when to run. Running: when the lease ends. Paused: when the time limit does.
    due_at         timestamptz NOT NULL,
    -- When the time limit began: the job's first due time, or an operator's retry.
    first_due_at   timestamptz NOT NULL,
    -- Raised by each claim, so it also tells the current lease from an expired one.
    attempts       integer NOT NULL DEFAULT 0,
    -- The attempts that count against the kind's limit.
    spent          integer NOT NULL DEFAULT 0,
    -- An attempt may have had an effect, so it is too late to cancel.
    acted          boolean NOT NULL DEFAULT false,
    -- An attempt ended with nobody knowing whether it had.
    unknown        boolean NOT NULL DEFAULT false,
    last_error     text NOT NULL DEFAULT '',
    progress       text NOT NULL DEFAULT '',
    aggregate_id   text COLLATE "C" NOT NULL,
    correlation_id text NOT NULL,
    causation_id   text COLLATE "C" NOT NULL,
    traceparent    text NOT NULL,
    tracestate     text NOT NULL,
    headers        text NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    ended_at       timestamptz
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 10000);

-- Within a kind, the same key twice is one job.
CREATE UNIQUE INDEX messaging_jobs_key ON messaging_jobs (kind, key) WHERE key IS NOT NULL AND state <> 'cancelled';
CREATE INDEX messaging_jobs_due ON messaging_jobs (kind, due_at) WHERE state IN ('waiting', 'running', 'paused');
CREATE INDEX messaging_jobs_paused ON messaging_jobs (destination, first_due_at) WHERE state = 'paused';
CREATE INDEX messaging_jobs_parked ON messaging_jobs (id) WHERE state = 'parked';
CREATE INDEX messaging_jobs_troubled ON messaging_jobs (kind) WHERE state = 'waiting' AND attempts > 0;
CREATE INDEX messaging_jobs_ended ON messaging_jobs (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX messaging_jobs_aggregate ON messaging_jobs (aggregate_id);
CREATE INDEX messaging_jobs_causation ON messaging_jobs (causation_id);

-- The ledger. A row is written before its call, so one that never finishes shows a call that may have been made.
CREATE TABLE messaging_job_attempts (
    job_id      uuid NOT NULL,
    attempt     integer NOT NULL,
    started_at  timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    outcome     text NOT NULL DEFAULT 'running',
    error       text NOT NULL DEFAULT '',
    PRIMARY KEY (job_id, attempt)
);

-- Destinations that are down.
CREATE TABLE messaging_job_pauses (
    destination text COLLATE "C" PRIMARY KEY,
    reason      text NOT NULL,
    since       timestamptz NOT NULL DEFAULT now(),
    -- The one job that may run, and when to choose another.
    probe       uuid,
    probe_at    timestamptz NOT NULL,
    -- It has answered. The row stays until all its jobs are waiting again.
    resumed     boolean NOT NULL DEFAULT false
);

-- The kinds that replicas run, with when one last said so.
CREATE TABLE messaging_job_kinds (
    kind       text COLLATE "C" PRIMARY KEY,
    time_limit interval NOT NULL,
    seen_at    timestamptz NOT NULL DEFAULT now()
);

-- Fails the transaction of an attempt that no longer owns its job, so that its commit need not wait for an answer.
CREATE FUNCTION messaging_refuse_lost_lease() RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RAISE USING ERRCODE = 'OF001', MESSAGE = 'this attempt no longer owns its job';
END
$$;
