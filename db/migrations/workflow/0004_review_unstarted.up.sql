-- Messages that wait for a start are no longer pruned unseen.
UPDATE messaging_workflows
SET finished_at = NULL, review = 'Messages have waited long for its start.', instance = '{"overdue":true,'::bytea || substring(instance FROM 2)
WHERE state = '' AND review = '' AND position('"early":'::bytea IN instance) > 0;
