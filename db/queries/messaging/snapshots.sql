-- name: OldSnapshots :many
-- The oldest snapshot in this database, if many transactions have passed it. Every row that they have deleted or updated stays
-- in its table and its indexes until it ends. Vacuum's own snapshot holds nothing back.
SELECT a.pid::integer AS pid, coalesce(a.application_name, '')::text AS application,
       coalesce(a.xact_start, 'epoch')::timestamptz AS since, greatest(age(a.backend_xmin), age(a.backend_xid))::bigint AS transactions
FROM pg_catalog.pg_stat_activity a
WHERE a.datname = current_database() AND greatest(age(a.backend_xmin), age(a.backend_xid)) > sqlc.arg(transactions)::bigint
  AND coalesce(a.xact_start, 'epoch') < now() - sqlc.arg(open_for)::interval AND a.usename IS NOT NULL
ORDER BY 4 DESC LIMIT 1;
