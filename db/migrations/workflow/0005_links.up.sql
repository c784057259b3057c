ALTER TABLE messaging_workflows
    -- JSON: the headers of the message that started it, which all that it makes carries on.
    ADD COLUMN headers text NOT NULL DEFAULT '',
    ADD COLUMN created_at timestamptz NOT NULL DEFAULT now();

-- What a workflow is found by, and what it has started. A child's name is its kind, and its value is its id.
CREATE TABLE messaging_workflow_links (
    kind  text COLLATE "C" NOT NULL,
    id    text COLLATE "C" NOT NULL,
    role  text COLLATE "C" NOT NULL CHECK (role IN ('alias', 'label', 'child')),
    name  text COLLATE "C" NOT NULL,
    value text COLLATE "C" NOT NULL,
    PRIMARY KEY (id, kind, role, name, value)
);
CREATE INDEX messaging_workflow_links_value ON messaging_workflow_links (value, role, name, kind, id);
