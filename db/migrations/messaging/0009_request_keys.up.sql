-- The idempotency keys of HTTP requests. A key or a caller's name may be personal data or a secret, so each is stored as the
-- hex of its SHA-256.
CREATE TABLE messaging_request_keys (
    key          text COLLATE "C" NOT NULL,
    caller       text COLLATE "C" NOT NULL,
    -- The key was stored by a release that did not tell callers apart.
    anyones      boolean NOT NULL DEFAULT false,
    fingerprint  bytea NOT NULL,
    -- The body of the first answer, and what that is about.
    answer       bytea NOT NULL,
    aggregate_id text COLLATE "C" NOT NULL,
    -- When the key was stored, or later for one that is kept longer than others.
    ages_from    timestamptz NOT NULL,
    PRIMARY KEY (key, caller)
);

CREATE INDEX messaging_request_keys_by_age ON messaging_request_keys (ages_from);
