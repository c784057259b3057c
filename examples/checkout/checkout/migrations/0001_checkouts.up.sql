CREATE TABLE checkouts (
    order_id text COLLATE "C" PRIMARY KEY,
    state    text NOT NULL CHECK (state IN ('running', 'completed', 'failed', 'review')),
    -- The checkout type of machine.go.
    machine  json NOT NULL
);

CREATE INDEX checkouts_open ON checkouts (state, order_id) WHERE state IN ('running', 'review');
