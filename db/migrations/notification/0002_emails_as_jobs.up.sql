-- The unsent emails that have no job yet. A row that has one is never due.
CREATE INDEX CONCURRENTLY notifications_without_job ON notifications (due_at) WHERE status <> 'sent' AND due_at < 'infinity';
