-- The caller's own headers as a JSON object, or empty.
ALTER TABLE messaging_outbox ADD COLUMN headers text NOT NULL DEFAULT '';

-- Redelivered messages whose handlers are running. A row that outlives its process marks a message that may
-- have ended it.
CREATE TABLE messaging_starts (
    queue      text COLLATE "C" NOT NULL,
    message_id text COLLATE "C" NOT NULL,
    attempt    integer NOT NULL,
    process    uuid NOT NULL,
    -- No other handler was running in the process.
    alone      boolean NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (queue, message_id, attempt)
);

-- A consumer's transaction holds a cursor on this, so that only the consumer can commit it.
CREATE FUNCTION messaging_refuse_commit() RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RAISE invalid_transaction_termination USING MESSAGE = 'a handler must not commit: it returns nil instead';
END
$$;
