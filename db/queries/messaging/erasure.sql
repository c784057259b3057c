-- name: NoteErased :exec
INSERT INTO messaging_erased AS e (aggregate_id, fields, owners) VALUES (@aggregate_id, @fields::text[], coalesce(@owners::text[], '{}'))
ON CONFLICT (aggregate_id) DO UPDATE
SET fields = ARRAY(SELECT DISTINCT unnest(e.fields || excluded.fields)),
    owners = ARRAY(SELECT DISTINCT unnest(e.owners || excluded.owners) WHERE e.owners <> '{}' AND excluded.owners <> '{}');

-- name: ConsumersAtWork :many
-- The transactions that have claimed inbox rows, and not ended.
SELECT l.virtualtransaction::text FROM pg_catalog.pg_locks l
WHERE l.relation = 'messaging_inbox'::regclass AND l.mode = 'RowExclusiveLock'
  AND l.database = (SELECT d.oid FROM pg_catalog.pg_database d WHERE d.datname = current_database());

-- name: LockEventsOf :many
SELECT message_id, body, headers, correlation_id, causation_id, tracestate FROM messaging_outbox WHERE aggregate_id = $1 ORDER BY position FOR UPDATE;

-- name: RewriteEvent :exec
UPDATE messaging_outbox SET body = $2, headers = $3, correlation_id = $4, causation_id = $5, tracestate = $6 WHERE message_id = $1;

-- name: LockHeldOf :many
SELECT queue, message_id, body, headers, correlation_id FROM messaging_held
WHERE queue IN (SELECT s.queue COLLATE "C" FROM messaging_subscriptions s) AND aggregate_id = $1 FOR UPDATE;

-- name: RewriteHeld :exec
UPDATE messaging_held SET body = $3, headers = $4, correlation_id = $5 WHERE queue = $1 AND message_id = $2;

-- name: LockErrorsOf :many
SELECT message_id, queue, aggregate_owner, last_error FROM messaging_inbox
WHERE aggregate_id = @aggregate_id AND last_error NOT IN ('', @erased) FOR UPDATE;

-- name: RewriteError :exec
UPDATE messaging_inbox SET last_error = $3 WHERE message_id = $1 AND queue = $2;

-- name: ListKeysNaming :many
-- Reads the whole table, since a key of any aggregate may be the address.
SELECT queue, type, key, aggregate_id FROM messaging_keys WHERE strpos(lower(key COLLATE "default"), lower(@subject::text)) > 0;

-- name: DeleteKey :exec
DELETE FROM messaging_keys WHERE queue = $1 AND type = $2 AND key = $3;
