ALTER TABLE dead_letters
    -- Everything but the body, as docs/operations.md describes. A letter without it has a gob envelope instead.
    ADD COLUMN properties json,
    ALTER COLUMN envelope SET DEFAULT '',
    ADD COLUMN resolved_why text NOT NULL DEFAULT '',
    -- Its subscriber's inbox knows that it was discarded.
    ADD COLUMN told boolean NOT NULL DEFAULT false;

-- A letter without its content.
CREATE VIEW letters AS
SELECT id, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at, state, arrivals, parked_at,
       resolved_at, resolved_by, resolved_why, length(body)::integer AS size
FROM dead_letters;

-- An error's first line without what differs from one message to the next: its own ids, any UUID, times and long numbers.
CREATE FUNCTION error_pattern(error text, aggregate_id text, message_id text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN error = '' THEN '' ELSE regexp_replace(
        replace(replace(split_part(error, E'\n', 1) COLLATE "C",
            CASE WHEN length(aggregate_id) > 3 THEN aggregate_id ELSE '' END, '…'),
            CASE WHEN length(message_id) > 3 THEN message_id ELSE '' END, '…'),
        '[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\d{4}-\d\d-\d\d[T ][0-9:.]+|(?<!SQLSTATE )\m\d{4,}\M', '…', 'g'
    ) END
$$;

CREATE FUNCTION group_id(queue text, reason text, pattern text) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT left(encode(sha256(convert_to(queue || E'\n' || reason || E'\n' || pattern, 'UTF8')), 'hex'), 16)
$$;

-- What ops remembers of each service, for when it cannot be asked.
CREATE TABLE services (
    name          text PRIMARY KEY,
    exchange      text NOT NULL DEFAULT '',
    -- The other exchanges, to which it sends commands.
    sends_to      text[] NOT NULL DEFAULT '{}',
    -- A JSON object: by event type, the paths that are shown unmasked.
    public_fields text NOT NULL DEFAULT 'null',
    -- The number that ops last left in its database.
    bookmark      bigint NOT NULL DEFAULT 0
);

ALTER TABLE cursors
    -- Everything that was published before this time has been read.
    ADD COLUMN read_through timestamptz NOT NULL DEFAULT now(),
    -- The cursor was put back, and has not caught up yet.
    ADD COLUMN rereading boolean NOT NULL DEFAULT false;

ALTER TABLE open_events ADD COLUMN opened_at timestamptz NOT NULL DEFAULT now();

-- Databases that have gone back in time, until what they forgot is mended or dismissed.
CREATE TABLE restores (
    service      text PRIMARY KEY,
    noticed_at   timestamptz NOT NULL DEFAULT now(),
    went_back_to timestamptz NOT NULL,
    -- How far its outbox had got by then.
    head         bigint NOT NULL,
    rewound      boolean NOT NULL DEFAULT false,
    -- An operator has agreed to send it what it has forgotten.
    refill       boolean NOT NULL DEFAULT false,
    -- Aggregates of which subscribers have events that its outbox does not.
    forgotten    text[] NOT NULL DEFAULT '{}'
);

-- How far each inbox has been searched for those.
CREATE TABLE restore_searches (
    service text NOT NULL REFERENCES restores ON DELETE CASCADE,
    queue   text NOT NULL,
    after   text NOT NULL,
    done    boolean NOT NULL,
    PRIMARY KEY (service, queue)
);

-- Previews, and the results that the console shows, as JSON.
CREATE TABLE receipts (
    id         uuid PRIMARY KEY,
    actor      text NOT NULL,
    kind       text NOT NULL,
    content    bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
