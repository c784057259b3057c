CREATE TABLE notifications (
    -- Also the local part of the email's Message-ID.
    id             uuid PRIMARY KEY,
    order_id       text COLLATE "C" NOT NULL UNIQUE,
    status         text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'sending', 'sent', 'failed')),
    -- Raised by each claim, so it also tells the current lease from an expired one.
    attempts       integer NOT NULL DEFAULT 0,
    last_error     text NOT NULL DEFAULT '',
    -- When to try next, or while sending, when the lease ends.
    due_at         timestamptz NOT NULL DEFAULT now(),
    -- When the email was recorded, or last retried by an operator.
    queued_at      timestamptz NOT NULL DEFAULT now(),
    -- The order as JSON. It holds personal data, and is erased once the email is sent.
    content        bytea,
    message_id     text NOT NULL,
    correlation_id text NOT NULL,
    traceparent    text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 10000);

CREATE INDEX notifications_due ON notifications (due_at) WHERE status IN ('pending', 'sending');
CREATE INDEX notifications_failed ON notifications (id) WHERE status = 'failed';

-- A row without finished_at is an attempt whose sender died: that email may have gone out.
CREATE TABLE attempts (
    notification_id uuid NOT NULL,
    attempt         integer NOT NULL,
    started_at      timestamptz NOT NULL DEFAULT now(),
    finished_at     timestamptz,
    error           text NOT NULL DEFAULT '',
    PRIMARY KEY (notification_id, attempt)
);
