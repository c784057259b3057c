-- name: Describe :one
SELECT current_database()::text AS database,
       current_user::text AS role,
       coalesce(current_schema(), '')::text AS schema,
       current_setting('search_path')::text AS search_path,
       current_setting('server_encoding')::text AS encoding,
       current_setting('server_version_num')::integer AS version,
       (current_setting('transaction_read_only') = 'on')::boolean AS read_only,
       (current_setting('synchronous_commit') <> 'off')::boolean AS synchronous_commit,
       (current_setting('fsync') = 'on')::boolean AS fsync,
       coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)::boolean AS may_create,
       pg_backend_pid()::bigint AS backend;

-- name: ReadOnly :one
SELECT (current_setting('transaction_read_only') = 'on')::boolean;

-- name: Forbidden :many
-- The tables and sequences of the schema that this role cannot work with.
SELECT c.relname::text FROM pg_catalog.pg_class c
WHERE c.relnamespace = (SELECT n.oid FROM pg_catalog.pg_namespace n WHERE n.nspname = current_schema())
  AND CASE
      WHEN c.relkind = 'S' THEN NOT (has_sequence_privilege(c.oid, 'USAGE') AND has_sequence_privilege(c.oid, 'UPDATE'))
      WHEN c.relkind = 'v' OR c.relname LIKE '%\_migrations' THEN NOT has_table_privilege(c.oid, 'SELECT')
      WHEN c.relkind IN ('r', 'p') THEN NOT (has_table_privilege(c.oid, 'SELECT') AND has_table_privilege(c.oid, 'INSERT')
          AND has_table_privilege(c.oid, 'UPDATE') AND has_table_privilege(c.oid, 'DELETE'))
      ELSE false
  END
ORDER BY 1;

-- name: LimitWaits :exec
-- For this transaction, in place of whatever limits the server has.
SELECT set_config(s.name, CASE WHEN s.name = 'lock_timeout' THEN sqlc.arg(lock_timeout)::text ELSE '0' END, true)
FROM pg_catalog.pg_settings s
WHERE s.name IN ('lock_timeout', 'statement_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout');

-- name: LimitSessionWaits :exec
SELECT set_config(s.name, CASE WHEN s.name = 'lock_timeout' THEN sqlc.arg(lock_timeout)::text ELSE '0' END, false)
FROM pg_catalog.pg_settings s
WHERE s.name IN ('lock_timeout', 'statement_timeout', 'transaction_timeout');

-- name: TryLock :one
SELECT pg_try_advisory_xact_lock(sqlc.arg(id)::bigint)::boolean;

-- name: LongTransactions :many
-- The oldest sessions that hold tables of this database. Only a privileged role is told how old another role's are.
SELECT format('process %s (%s) holding %s', a.pid, coalesce(nullif(a.application_name, ''), a.usename),
              string_agg(DISTINCT c.relname, ', '))::text
FROM pg_catalog.pg_stat_activity a
JOIN pg_catalog.pg_locks l ON l.pid = a.pid AND l.granted
JOIN pg_catalog.pg_class c ON c.oid = l.relation AND c.relkind IN ('r', 'p') AND c.relnamespace <> 'pg_catalog'::regnamespace
WHERE a.datname = current_database() AND a.pid <> pg_backend_pid()
  AND coalesce(a.xact_start < clock_timestamp() - interval '200 milliseconds', true)
GROUP BY a.pid, a.application_name, a.usename, a.xact_start
ORDER BY a.xact_start NULLS FIRST LIMIT 3;

-- name: IndexIsValid :one
SELECT EXISTS (SELECT FROM pg_catalog.pg_index i WHERE i.indexrelid = to_regclass(sqlc.arg(name)::text) AND i.indisvalid);
