CREATE INDEX CONCURRENTLY messaging_jobs_urgent ON messaging_jobs (kind, due_at) WHERE state = 'waiting' AND priority > 0;
