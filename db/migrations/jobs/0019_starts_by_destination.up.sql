CREATE INDEX CONCURRENTLY messaging_job_starts_by_destination ON messaging_job_starts (kind, destination, counts_until);
