CREATE TABLE summaries (
    order_id     text COLLATE "C" PRIMARY KEY,
    position     bigint NOT NULL GENERATED ALWAYS AS IDENTITY UNIQUE,
    status       text NOT NULL,
    version      bigint NOT NULL,
    currency     text NOT NULL,
    total_amount bigint NOT NULL,
    item_count   bigint NOT NULL
);

-- Deliberately without uniqueness: if a message ever took effect twice, it would show here.
CREATE TABLE history (
    order_id   text COLLATE "C" NOT NULL,
    version    bigint NOT NULL,
    status     text NOT NULL,
    message_id text NOT NULL
);

CREATE INDEX history_by_order ON history (order_id);

-- Returns to_status if an order can get there in zero or more moves. Otherwise it raises a data
-- exception, which dead-letters the message at once.
CREATE FUNCTION reachable_status(from_status text, to_status text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF to_status NOT IN ('created', 'paid', 'shipped', 'delivered', 'cancelled') THEN
        RAISE data_exception USING MESSAGE = format('unknown order state %L', left(to_status, 40));
    END IF;
    IF from_status IN (to_status, 'created')
        OR from_status = 'paid' AND to_status <> 'created'
        OR from_status = 'shipped' AND to_status = 'delivered' THEN
        RETURN to_status;
    END IF;
    RAISE data_exception USING MESSAGE = format('an order cannot get from %s to %s', from_status, to_status);
END
$$;

-- Handlers only append differences here, so they never queue for a row. The service folds the rows
-- together now and then, which keeps the sum over them short.
CREATE TABLE totals (
    currency     text NOT NULL,
    status       text NOT NULL,
    orders       bigint NOT NULL,
    total_amount numeric NOT NULL
);

CREATE FUNCTION append_to_totals() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        INSERT INTO totals VALUES (OLD.currency, OLD.status, -1, -OLD.total_amount);
    END IF;
    IF TG_OP <> 'DELETE' THEN
        INSERT INTO totals VALUES (NEW.currency, NEW.status, 1, NEW.total_amount);
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER append_to_totals AFTER INSERT OR UPDATE OR DELETE ON summaries FOR EACH ROW EXECUTE FUNCTION append_to_totals();
