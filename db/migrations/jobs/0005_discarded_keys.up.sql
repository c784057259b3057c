CREATE INDEX CONCURRENTLY messaging_jobs_key_kept ON messaging_jobs (kind, key) WHERE key IS NOT NULL AND state = 'discarded';
