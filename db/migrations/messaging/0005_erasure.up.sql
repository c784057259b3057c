-- Aggregates whose personal data has been erased. Whatever arrives about one loses these fields before it is handled.
CREATE TABLE messaging_erased (
    aggregate_id text COLLATE "C" PRIMARY KEY,
    fields       text[] NOT NULL
);
