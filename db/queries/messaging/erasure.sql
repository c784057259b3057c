-- name: NoteErased :exec
INSERT INTO messaging_erased (aggregate_id, fields)
SELECT DISTINCT unnest(@aggregate_ids::text[]), @fields::text[]
ON CONFLICT (aggregate_id) DO UPDATE SET fields = ARRAY(SELECT DISTINCT unnest(messaging_erased.fields || excluded.fields));

-- name: ConsumersAtWork :many
-- The transactions that have claimed inbox rows, and not ended.
SELECT l.virtualtransaction::text FROM pg_catalog.pg_locks l
WHERE l.relation = 'messaging_inbox'::regclass AND l.mode = 'RowExclusiveLock'
  AND l.database = (SELECT d.oid FROM pg_catalog.pg_database d WHERE d.datname = current_database());

-- name: LockEventsOf :many
SELECT message_id, body, headers FROM messaging_outbox WHERE aggregate_id = $1 ORDER BY position FOR UPDATE;

-- name: RewriteEvent :exec
UPDATE messaging_outbox SET body = $2, headers = $3 WHERE message_id = $1;

-- name: LockHeldOf :many
SELECT queue, message_id, body, headers FROM messaging_held
WHERE queue IN (SELECT s.queue COLLATE "C" FROM messaging_subscriptions s) AND aggregate_id = $1 FOR UPDATE;

-- name: RewriteHeld :exec
UPDATE messaging_held SET body = $3, headers = $4 WHERE queue = $1 AND message_id = $2;

-- name: LockErrorsOf :many
SELECT queue, message_id, last_error FROM messaging_inbox WHERE aggregate_id = $1 AND last_error <> '' FOR UPDATE;

-- name: RewriteError :exec
UPDATE messaging_inbox SET last_error = $3 WHERE queue = $1 AND message_id = $2;
