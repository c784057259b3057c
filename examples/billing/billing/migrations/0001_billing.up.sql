CREATE TABLE subscriptions (
    tenant      text COLLATE "C" PRIMARY KEY,
    amount      bigint NOT NULL,
    currency    text NOT NULL,
    webhook_url text NOT NULL,
    secret      text NOT NULL,
    since       timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE invoices (
    id       text COLLATE "C" PRIMARY KEY DEFAULT gen_random_uuid(),
    tenant   text COLLATE "C" NOT NULL REFERENCES subscriptions,
    period   timestamptz NOT NULL,
    amount   bigint NOT NULL,
    currency text NOT NULL,
    -- A tenant is suspended while it has an overdue invoice.
    status   text NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'overdue', 'paid')),
    UNIQUE (tenant, period)
);
