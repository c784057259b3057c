-- 'held' is an early event of an ordered subscriber. Like a failed one, it is claimed again.
ALTER TABLE messaging_inbox
    DROP CONSTRAINT messaging_inbox_status_check,
    ADD CONSTRAINT messaging_inbox_status_check
        CHECK (status IN ('processed', 'retrying', 'dead_lettered', 'held')) NOT VALID,
    -- Why a processed message ran no handler, if it did not.
    ADD COLUMN passed_over text NOT NULL DEFAULT '';

-- When the queue was first consumed in order. Aggregates that began earlier are passed over.
ALTER TABLE messaging_subscriptions ADD COLUMN ordered_since timestamptz;

-- How far an ordered subscriber has got with each aggregate. The row is also the lock that makes replicas take turns.
CREATE TABLE messaging_sequences (
    queue        text COLLATE "C" NOT NULL,
    aggregate_id text COLLATE "C" NOT NULL,
    handled      bigint NOT NULL DEFAULT 0,
    highest_held bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (queue, aggregate_id)
);

-- Events that came early. The broker no longer has them.
CREATE TABLE messaging_held (
    queue          text COLLATE "C" NOT NULL,
    message_id     text COLLATE "C" NOT NULL,
    aggregate_id   text COLLATE "C" NOT NULL,
    number         bigint NOT NULL,
    type           text NOT NULL,
    correlation_id text NOT NULL,
    -- A JSON object of all its headers.
    headers        text NOT NULL,
    body           bytea NOT NULL,
    held_at        timestamptz NOT NULL DEFAULT now(),
    -- Set when its turn has come: when a replica may take it, or take it again.
    due_at         timestamptz,
    takings        integer NOT NULL DEFAULT 0,
    PRIMARY KEY (queue, message_id)
);

CREATE INDEX messaging_held_aggregate ON messaging_held (queue, aggregate_id, number);
CREATE INDEX messaging_held_due ON messaging_held (queue, due_at) WHERE due_at IS NOT NULL;

-- The business keys that have taken effect. This is a second inbox, by meaning instead of by id.
CREATE TABLE messaging_keys (
    queue      text COLLATE "C" NOT NULL,
    type       text COLLATE "C" NOT NULL,
    key        text COLLATE "C" NOT NULL,
    claimed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (queue, type, key)
);

CREATE INDEX messaging_keys_age ON messaging_keys (claimed_at);
