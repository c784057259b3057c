-- The service whose aggregate the job is about. It is empty for this service's own, and for a UUID.
ALTER TABLE messaging_jobs ADD COLUMN aggregate_owner text NOT NULL DEFAULT '';

-- The destination has asked not to be called before this time.
ALTER TABLE messaging_job_pauses ADD COLUMN not_before timestamptz NOT NULL DEFAULT '-infinity';
