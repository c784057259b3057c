-- A service's own audit entries. Each waits here until ops has copied it into the audit log.
CREATE TABLE messaging_audit (
    id           uuid PRIMARY KEY,
    at           timestamptz NOT NULL DEFAULT now(),
    actor        text NOT NULL,
    action       text NOT NULL,
    aggregate_id text NOT NULL,
    reason       text NOT NULL
);
