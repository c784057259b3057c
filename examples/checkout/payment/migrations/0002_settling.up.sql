ALTER TABLE payments
    -- How many times an operator has had the refund tried again under a new key.
    ADD COLUMN refund_try integer NOT NULL DEFAULT 0,
    -- A person has put the money right, so no job may charge the card.
    ADD COLUMN settled boolean NOT NULL DEFAULT false;
