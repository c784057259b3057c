-- The parking lot.
CREATE TABLE dead_letters (
    id              bigint NOT NULL GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- A hash of the queue, id, type and body. A message that dies again reopens its row.
    fingerprint     bytea NOT NULL UNIQUE,
    -- The message as it came: its properties in Go's gob encoding, which keeps any bytes, and its body.
    envelope        bytea NOT NULL,
    body            bytea NOT NULL,
    -- Copies that are safe as text, for finding and showing it.
    message_id      text COLLATE "C" NOT NULL,
    type            text NOT NULL,
    aggregate_id    text COLLATE "C" NOT NULL,
    correlation_id  text COLLATE "C" NOT NULL,
    queue           text NOT NULL,
    reason          text NOT NULL,
    error           text NOT NULL,
    attempts        integer NOT NULL,
    -- When the event happened, or failing that, when it was first parked.
    written_at      timestamptz NOT NULL,
    state           text NOT NULL DEFAULT 'parked' CHECK (state IN ('parked', 'replayed', 'discarded')),
    arrivals        integer NOT NULL DEFAULT 1,
    parked_at       timestamptz NOT NULL DEFAULT now(),
    resolved_at     timestamptz,
    resolved_by     text NOT NULL DEFAULT ''
) WITH (autovacuum_vacuum_scale_factor = 0.02);

CREATE INDEX dead_letters_message ON dead_letters (message_id);
CREATE INDEX dead_letters_aggregate ON dead_letters (aggregate_id);
CREATE INDEX dead_letters_correlation ON dead_letters (correlation_id);
CREATE INDEX dead_letters_parked ON dead_letters (id) WHERE state = 'parked';
CREATE INDEX dead_letters_shed ON dead_letters (queue, id) WHERE state = 'parked' AND reason IN ('overflowed', 'expired');
CREATE INDEX dead_letters_resolved ON dead_letters (resolved_at) WHERE state <> 'parked';

-- What ops remembers of each work queue, for when its consumer cannot be asked.
CREATE TABLE queues (
    name            text PRIMARY KEY,
    service         text NOT NULL,
    since           timestamptz NOT NULL,
    max_length      integer NOT NULL,
    inbox_retention interval NOT NULL,
    -- Its bindings, as pairs at the same index.
    exchanges       text[] NOT NULL,
    patterns        text[] NOT NULL
);

-- How far reconciliation has read each outbox.
CREATE TABLE cursors (
    service text PRIMARY KEY,
    seq     bigint NOT NULL
);

-- Events that a queue should have, and that are not yet known to be processed, parked or discarded.
CREATE TABLE open_events (
    queue      text NOT NULL,
    message_id text COLLATE "C" NOT NULL,
    -- Where another copy can be had: the parking lot if letter_id is set, else the producer's outbox.
    producer   text NOT NULL DEFAULT '',
    letter_id  bigint,
    written_at timestamptz NOT NULL,
    sent_at    timestamptz NOT NULL,
    PRIMARY KEY (queue, message_id)
);

CREATE TABLE audit (
    id          bigint NOT NULL GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at          timestamptz NOT NULL DEFAULT now(),
    actor       text NOT NULL,
    action      text NOT NULL,
    queue       text NOT NULL,
    message_ids text[] NOT NULL,
    reason      text NOT NULL
);

CREATE INDEX audit_messages ON audit USING gin (message_ids);
CREATE INDEX audit_age ON audit (at);
