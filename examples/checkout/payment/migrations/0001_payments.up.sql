CREATE TABLE payments (
    order_id      text COLLATE "C" PRIMARY KEY,
    state         text NOT NULL DEFAULT 'unasked'
        CHECK (state IN ('unasked', 'charging', 'charged', 'declined', 'refunding', 'refunded', 'void')),
    amount        bigint NOT NULL DEFAULT 0,
    currency      text NOT NULL DEFAULT '',
    charge_id     text NOT NULL DEFAULT '',
    refund_wanted boolean NOT NULL DEFAULT false,
    -- What a person has to settle, if anything.
    problem       text NOT NULL DEFAULT ''
);
