CREATE TABLE stock (
    sku      text COLLATE "C" PRIMARY KEY,
    on_hand  bigint NOT NULL,
    reserved bigint NOT NULL DEFAULT 0,
    CHECK (reserved BETWEEN 0 AND on_hand)
);

-- Every order that inventory has heard of. The row is the lock that makes its commands take turns.
CREATE TABLE orders (
    order_id text COLLATE "C" PRIMARY KEY,
    -- It has been released or shipped, so nothing may be reserved for it any more.
    ended    boolean NOT NULL
);

CREATE TABLE reservations (
    order_id text COLLATE "C" NOT NULL,
    sku      text COLLATE "C" NOT NULL,
    units    bigint NOT NULL,
    PRIMARY KEY (order_id, sku)
);
