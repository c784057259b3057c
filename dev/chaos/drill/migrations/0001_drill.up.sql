CREATE TABLE steps (id text PRIMARY KEY);

-- Without uniqueness, so that a second effect would show.
CREATE TABLE effects (step text NOT NULL);
CREATE TABLE finished (step text NOT NULL);

CREATE TABLE counters (name text PRIMARY KEY, value bigint NOT NULL, began timestamptz NOT NULL);
CREATE TABLE seen (position serial, counter text NOT NULL, number bigint NOT NULL, step text NOT NULL);
