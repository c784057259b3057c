-- Every binding that a service has claimed, until an operator removes it. The broker keeps a binding after
-- its service has stopped asking for it, and nothing in AMQP lists them.
CREATE TABLE bindings (
    queue        text NOT NULL,
    exchange     text NOT NULL,
    pattern      text NOT NULL,
    -- Those of its queue, which go when that does.
    retry_queues text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (queue, exchange, pattern)
);

INSERT INTO bindings (queue, exchange, pattern) SELECT name, unnest(exchanges), unnest(patterns) FROM queues;
