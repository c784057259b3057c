CREATE INDEX CONCURRENTLY audit_operations ON audit (operation) WHERE operation IS NOT NULL;
