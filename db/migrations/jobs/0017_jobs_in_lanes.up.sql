CREATE INDEX CONCURRENTLY messaging_jobs_in_lanes ON messaging_jobs (kind, destination, state, rank) WHERE state IN ('queued', 'paused');
