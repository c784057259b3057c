CREATE UNIQUE INDEX CONCURRENTLY audit_sources ON audit (source_id) WHERE source_id IS NOT NULL;
