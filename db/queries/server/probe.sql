-- name: Backend :one
-- A pooler makes up the process id that it tells its clients, so ask the server.
SELECT pg_backend_pid()::integer;

-- name: LockHolders :many
-- Names the other transactions that hold locks in this database. An advisory lock can outlast its transaction, so it
-- goes by its session and key.
SELECT DISTINCT (CASE l.locktype WHEN 'advisory' THEN concat_ws(' ', l.pid, l.classid, l.objid) ELSE l.virtualtransaction END)::text
FROM pg_catalog.pg_locks l
WHERE l.granted AND coalesce(l.pid, 0) NOT IN (sqlc.arg(backend)::integer, pg_backend_pid())
  AND l.database = (SELECT d.oid FROM pg_catalog.pg_database d WHERE d.datname = current_database());

-- name: Blockers :many
-- Names, as LockHolders does, those at the head of the queues that the backend waits in. Process 0 is a prepared transaction.
WITH RECURSIVE ahead (pid) AS (
    SELECT unnest(pg_blocking_pids(sqlc.arg(backend)::integer))
    UNION
    SELECT unnest(pg_blocking_pids(ahead.pid)) FROM ahead
)
SELECT DISTINCT (CASE l.locktype WHEN 'advisory' THEN concat_ws(' ', l.pid, l.classid, l.objid) ELSE l.virtualtransaction END)::text
FROM ahead JOIN pg_catalog.pg_locks l ON coalesce(l.pid, 0) = ahead.pid AND l.granted
WHERE cardinality(pg_blocking_pids(ahead.pid)) = 0;
