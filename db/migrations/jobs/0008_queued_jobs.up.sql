CREATE INDEX CONCURRENTLY messaging_jobs_queued ON messaging_jobs (kind, destination, due_at) WHERE state = 'queued';
