CREATE INDEX CONCURRENTLY messaging_jobs_scheduled ON messaging_jobs (schedule, state, due_at) WHERE schedule IS NOT NULL AND ended_at IS NULL;
