CREATE INDEX CONCURRENTLY messaging_workflows_created ON messaging_workflows (created_at, kind, id);
