CREATE TABLE messaging_workflows (
    kind        text COLLATE "C" NOT NULL,
    id          text COLLATE "C" NOT NULL,
    -- JSON, as docs/storage.md describes. It may hold personal data.
    instance    bytea NOT NULL DEFAULT '{}',
    -- The id of the job of each timer and call that it waits for.
    jobs        jsonb NOT NULL DEFAULT '{}',
    -- JSON: the messages that came while no program could read the instance.
    waiting     bytea NOT NULL DEFAULT '[]',
    steps       integer NOT NULL DEFAULT 0,
    -- These repeat what the instance says, for lists. The state is empty until the workflow starts.
    state       text COLLATE "C" NOT NULL DEFAULT '',
    review      text NOT NULL DEFAULT '',
    updated_at  timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    PRIMARY KEY (kind, id)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 10000);

CREATE INDEX messaging_workflows_id ON messaging_workflows (id);
CREATE INDEX messaging_workflows_unfinished ON messaging_workflows (kind, (review <> ''), id) WHERE finished_at IS NULL;
CREATE INDEX messaging_workflows_finished ON messaging_workflows (kind, finished_at) WHERE finished_at IS NOT NULL;

CREATE TABLE messaging_workflow_steps (
    kind       text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    number     integer NOT NULL,
    at         timestamptz NOT NULL DEFAULT clock_timestamp(),
    message_id text NOT NULL,
    state      text NOT NULL,
    what       text NOT NULL,
    -- The line quotes a note, a reason or an error, any of which may hold personal data.
    quotes     boolean NOT NULL,
    PRIMARY KEY (kind, id, number)
);
