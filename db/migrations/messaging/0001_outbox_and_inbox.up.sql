CREATE TABLE messaging_outbox (
    message_id      uuid PRIMARY KEY,
    position        bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    exchange        text NOT NULL,
    type            text NOT NULL,
    schema_version  integer NOT NULL DEFAULT 1,
    aggregate_id    text COLLATE "C" NOT NULL,
    correlation_id  text COLLATE "C" NOT NULL,
    causation_id    text NOT NULL DEFAULT '',
    traceparent     text NOT NULL DEFAULT '',
    tracestate      text NOT NULL DEFAULT '',
    body            bytea NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    attempts        integer NOT NULL DEFAULT 0,
    last_error      text NOT NULL DEFAULT '',
    next_attempt_at timestamptz NOT NULL DEFAULT now(),
    parked_at       timestamptz,
    published_at    timestamptz,
    -- Unlike position, this rises in commit order, so a reader that remembers it never skips a row.
    published_seq   bigint
) WITH (
    -- Every published row leaves a dead entry in the pending index. The default waits for a fifth of
    -- the table to be dead, and each claim would step over all of them.
    autovacuum_vacuum_scale_factor = 0.01,
    autovacuum_vacuum_threshold = 10000
);

CREATE SEQUENCE messaging_published_seq OWNED BY messaging_outbox.published_seq;

CREATE INDEX messaging_outbox_pending ON messaging_outbox (position) WHERE published_seq IS NULL AND parked_at IS NULL;
CREATE INDEX messaging_outbox_parked ON messaging_outbox (position) WHERE parked_at IS NOT NULL;
CREATE INDEX messaging_outbox_published ON messaging_outbox (published_seq) WHERE published_seq IS NOT NULL;
CREATE INDEX messaging_outbox_aggregate ON messaging_outbox (aggregate_id);
CREATE INDEX messaging_outbox_correlation ON messaging_outbox (correlation_id);

CREATE TABLE messaging_inbox (
    message_id    text COLLATE "C" NOT NULL,
    queue         text COLLATE "C" NOT NULL,
    type          text NOT NULL,
    aggregate_id  text COLLATE "C" NOT NULL,
    status        text NOT NULL CHECK (status IN ('processed', 'retrying', 'dead_lettered')),
    attempts      integer NOT NULL DEFAULT 1,
    duplicates    integer NOT NULL DEFAULT 0,
    last_error    text NOT NULL DEFAULT '',
    first_seen_at timestamptz NOT NULL DEFAULT now(),
    updated_at    timestamptz NOT NULL DEFAULT now(),
    retry_at      timestamptz,
    processed_at  timestamptz,
    -- This key is the deduplication.
    PRIMARY KEY (message_id, queue)
);

CREATE INDEX messaging_inbox_aggregate ON messaging_inbox (aggregate_id);
CREATE INDEX messaging_inbox_updated ON messaging_inbox (updated_at);

-- The queues this service publishes to or consumes from.
CREATE TABLE messaging_subscriptions (
    queue     text PRIMARY KEY,
    -- Events published earlier were never meant for the queue, so they are not missing from it.
    since     timestamptz NOT NULL DEFAULT now(),
    -- When a consumer last held deliveries for long. The broker's ready count does not show those.
    behind_at timestamptz
);
