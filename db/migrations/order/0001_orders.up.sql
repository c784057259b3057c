CREATE TABLE orders (
    -- A version 7 UUID, so that id order is creation order.
    id               uuid PRIMARY KEY,
    reference        text NOT NULL,
    status           text NOT NULL CHECK (status IN ('created', 'paid', 'shipped', 'delivered', 'cancelled')),
    version          bigint NOT NULL,
    customer_email   text NOT NULL,
    customer_name    text NOT NULL,
    shipping_address text NOT NULL,
    currency         text NOT NULL,
    items            json NOT NULL,
    total_amount     bigint NOT NULL,
    created_at       timestamptz NOT NULL,
    updated_at       timestamptz NOT NULL
);

CREATE INDEX orders_by_status ON orders (status, id);

CREATE TABLE idempotency_keys (
    key          text COLLATE "C" PRIMARY KEY,
    request_hash bytea NOT NULL,
    -- The order as it was first answered.
    response     bytea NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now()
);

-- Keys that start with "import:" never expire, so a file of orders is safe to import again at any time.
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at) WHERE key NOT LIKE 'import:%';
