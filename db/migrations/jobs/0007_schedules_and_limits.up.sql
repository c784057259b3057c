ALTER TABLE messaging_jobs
    -- A queued job is due, and waits for a limit or for an operator's pause to end. A following job waits for an earlier job
    -- of its key or its schedule. Neither is in the index that claims read.
    DROP CONSTRAINT messaging_jobs_state_check,
    ADD CONSTRAINT messaging_jobs_state_check
        CHECK (state IN ('waiting', 'queued', 'following', 'running', 'paused', 'parked', 'done', 'cancelled', 'discarded')) NOT VALID,
    -- The job's key while another job holds it: one that this job follows, or one that has replaced it.
    ADD COLUMN shared_key text COLLATE "C",
    -- The schedule that added it.
    ADD COLUMN schedule text COLLATE "C",
    -- An operator has told its attempt to stop.
    ADD COLUMN aborted boolean NOT NULL DEFAULT false;

-- The starts that count against a rate: a row for each claim and destination.
CREATE TABLE messaging_job_starts (
    claim        uuid NOT NULL,
    destination  text COLLATE "C" NOT NULL,
    kind         text COLLATE "C" NOT NULL,
    jobs         integer NOT NULL,
    counts_until timestamptz NOT NULL,
    PRIMARY KEY (claim, destination)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 10000);

CREATE INDEX messaging_job_starts_counting ON messaging_job_starts (kind, counts_until);

-- What operators have paused. An empty destination stands for the whole kind.
CREATE TABLE messaging_job_holds (
    kind        text COLLATE "C" NOT NULL,
    destination text COLLATE "C" NOT NULL,
    actor       text NOT NULL,
    reason      text NOT NULL,
    since       timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (kind, destination)
);

CREATE TABLE messaging_job_schedules (
    name          text COLLATE "C" PRIMARY KEY,
    -- The spec that every replica goes by, and when one last declared it.
    spec          text NOT NULL,
    declared_at   timestamptz NOT NULL,
    -- Every due time up to this one has had its job, or was missed.
    added_through timestamptz NOT NULL,
    next_due      timestamptz NOT NULL,
    last_job      uuid
);
