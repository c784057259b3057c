CREATE INDEX CONCURRENTLY messaging_jobs_timed ON messaging_jobs (kind, state, due_at) WHERE state IN ('waiting', 'running');
