-- Within a kind, the same key twice is one job. A job that was given up leaves its key free.
CREATE UNIQUE INDEX CONCURRENTLY messaging_jobs_key_in_use ON messaging_jobs (kind, key) WHERE key IS NOT NULL AND state NOT IN ('cancelled', 'discarded');
