ALTER TABLE messaging_jobs
    -- How many attempts in a row ended with their process, and how many of those ran by themselves.
    ADD COLUMN deaths integer NOT NULL DEFAULT 0,
    ADD COLUMN crashes integer NOT NULL DEFAULT 0,
    -- The latest attempt that ran by itself.
    ADD COLUMN alone_attempt integer NOT NULL DEFAULT 0,
    -- Set when the other side has asked for a longer wait than the job's kind allows. Operators then see the job.
    ADD COLUMN not_before timestamptz,
    -- Set while the latest attempt was one that its destination refused.
    ADD COLUMN refused_at timestamptz;

ALTER TABLE messaging_job_pauses
    ADD COLUMN probed_at timestamptz NOT NULL DEFAULT now(),
    -- Without this, only the jobs that have been refused wait. The others may have other credentials.
    ADD COLUMN holds_all boolean NOT NULL DEFAULT true;

-- What tells one job's trouble from its destination's: how many jobs have been refused since one last got through.
CREATE TABLE messaging_job_refusals (
    destination text COLLATE "C" PRIMARY KEY,
    jobs        integer NOT NULL,
    since       timestamptz NOT NULL DEFAULT now(),
    -- When a job last got through after the destination had refused every job.
    recovered_at timestamptz
);

-- A job's transaction holds a cursor on this, so that only the runner can commit it.
CREATE FUNCTION messaging_refuse_job_commit() RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RAISE invalid_transaction_termination USING MESSAGE = 'a job must not commit: it returns nil instead';
END
$$;
