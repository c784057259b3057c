-- An operator gave the message up. It is kept here too, so that it stays given up if ops loses its database.
ALTER TABLE messaging_inbox
    ADD COLUMN discarded_at timestamptz,
    ADD COLUMN discarded_by text NOT NULL DEFAULT '';

-- Where each replica has got to in its queue, by the times at which events were written.
CREATE TABLE messaging_places (
    queue       text COLLATE "C" NOT NULL,
    process     uuid NOT NULL,
    -- The newest that it has been sent.
    received    timestamptz NOT NULL,
    -- The oldest that it has held since its last report, if it has held any.
    holds_from  timestamptz,
    reported_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (queue, process)
);

-- One row, for what ops and this service need to remember of each other.
CREATE TABLE messaging_healing (
    only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Ops counts this up and remembers it. Finding it lower, it knows that the database has gone back in time.
    bookmark       bigint NOT NULL DEFAULT 0,
    bookmarked_at  timestamptz NOT NULL DEFAULT now(),
    -- The highest published_seq at that moment.
    bookmark_head  bigint NOT NULL DEFAULT 0,
    -- Events published since then may still be missing somewhere, and are not pruned.
    keep_from      timestamptz,
    -- The highest published_seq that has been pruned.
    pruned_through bigint NOT NULL DEFAULT 0
);

INSERT INTO messaging_healing DEFAULT VALUES;
