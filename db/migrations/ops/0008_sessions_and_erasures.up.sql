-- Who is logged in to the console. The cookie holds the token, and this its SHA-256.
CREATE TABLE sessions (
    token_hash bytea PRIMARY KEY,
    name       text NOT NULL,
    expires_at timestamptz NOT NULL
);

-- Aggregates whose personal data has been erased. A letter about one loses these fields as it is parked.
CREATE TABLE erased (
    aggregate_id text COLLATE "C" PRIMARY KEY,
    fields       text[] NOT NULL,
    -- The SHA-256 of the address, until every service has done its part. By then its owner no longer knows it.
    subject_hash bytea
);

CREATE INDEX erased_unfinished ON erased (subject_hash) WHERE subject_hash IS NOT NULL;
