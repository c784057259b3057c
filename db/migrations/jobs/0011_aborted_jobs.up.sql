CREATE INDEX CONCURRENTLY messaging_jobs_aborted ON messaging_jobs (id) WHERE aborted AND state = 'running';
