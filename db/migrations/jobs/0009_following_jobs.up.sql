-- At most one job follows the holder of a key.
CREATE UNIQUE INDEX CONCURRENTLY messaging_jobs_following ON messaging_jobs (kind, shared_key) WHERE state = 'following';
