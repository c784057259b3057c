-- What an operator has previewed, and perhaps confirmed. A job carries it out.
CREATE TABLE operations (
    id          uuid PRIMARY KEY,
    actor       text NOT NULL,
    action      text NOT NULL,
    state       text NOT NULL CHECK (state IN ('preview', 'running', 'done')),
    -- JSON. It may hold personal data, and is erased when the operation ends.
    request     bytea NOT NULL,
    reason      text NOT NULL DEFAULT '',
    force       boolean NOT NULL DEFAULT false,
    -- JSON: what the preview, and then the operation, has to say beside its items.
    report      bytea NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);

CREATE TABLE operation_items (
    operation uuid NOT NULL REFERENCES operations ON DELETE CASCADE,
    position  integer NOT NULL,
    -- JSON: the item as the preview showed it.
    item      text NOT NULL,
    -- What would become of it or, once it is done, what did.
    outcome   text NOT NULL,
    note      text NOT NULL,
    done      boolean NOT NULL DEFAULT false,
    PRIMARY KEY (operation, position)
);

ALTER TABLE audit
    -- The operation that wrote the entry, or else the id that its service gave it.
    ADD COLUMN operation uuid,
    ADD COLUMN source_id uuid,
    -- The dead letters that it is about. Two of those can share a message id.
    ADD COLUMN letter_ids bigint[] NOT NULL DEFAULT '{}';

-- A JSON array with the time, reason, error and attempts of each arrival before the latest, up to 50.
ALTER TABLE dead_letters ADD COLUMN earlier_parkings jsonb NOT NULL DEFAULT '[]';
