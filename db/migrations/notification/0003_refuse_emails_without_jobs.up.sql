-- Nothing sends an email that has no job. A replica that would record one fails instead, and its message is retried.
ALTER TABLE notifications
    ADD CONSTRAINT notifications_have_jobs CHECK (due_at = 'infinity' OR status = 'sent') NOT VALID,
    ALTER COLUMN correlation_id SET DEFAULT '',
    ALTER COLUMN traceparent SET DEFAULT '';
