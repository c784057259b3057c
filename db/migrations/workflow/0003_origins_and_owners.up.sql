ALTER TABLE messaging_workflows
    -- JSON: what the ids of its calls and events follow from.
    ADD COLUMN origin bytea NOT NULL DEFAULT '{}',
    -- The service whose aggregate it is about. It is empty for this service's own, and for a UUID.
    ADD COLUMN aggregate_owner text NOT NULL DEFAULT '';
