-- name: DescribeSession :one
SELECT EXISTS (SELECT FROM pg_catalog.pg_cursors WHERE is_holdable) AS has_cursors,
       EXISTS (SELECT FROM pg_catalog.pg_listening_channels()) AS listens,
       EXISTS (SELECT FROM pg_catalog.pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()) AS has_locks,
       (CASE WHEN pg_my_temp_schema() <> 0
             THEN EXISTS (SELECT FROM pg_catalog.pg_class WHERE relnamespace = pg_my_temp_schema()) ELSE false END)::boolean AS has_tables;

-- name: ListSettings :many
-- Every setting that a session can change, after the two that say who may. The server lists no custom setting, such as
-- app.tenant, so those that the database's functions change are found in their source.
SELECT name::text, coalesce(current_setting(name, true), '')::text AS value, explicit::boolean FROM (
    SELECT 1 AS place, 'session_authorization' AS name, true AS explicit
    UNION ALL SELECT 2, 'role', true
    UNION ALL SELECT 3, s.name, s.source = 'session' FROM pg_catalog.pg_settings s
    WHERE s.context IN ('user', 'superuser') AND s.name NOT IN ('transaction_isolation', 'transaction_read_only', 'transaction_deferrable')
    UNION ALL SELECT DISTINCT 4, lower(found[1]), true
    FROM pg_catalog.pg_proc p, regexp_matches(p.prosrc, '(?:\mset\s+(?:session\s+|local\s+)?|set_config\s*\(\s*'')(\w+(?:\.\w+)+)', 'gi') found
    WHERE p.pronamespace <> 'pg_catalog'::regnamespace AND p.prosrc ILIKE '%set%'
) settings
ORDER BY place;

-- name: ReadSettings :many
SELECT name::text, coalesce(current_setting(name, true), '')::text AS value FROM unnest(sqlc.arg(names)::text[]) name;

-- name: RestoreSettings :exec
-- One that was never set in the session is reset, so that it goes on following the server's configuration.
SELECT pg_catalog.set_config(s.name, CASE WHEN s.explicit THEN s.value END, false)
FROM (
    SELECT pg_catalog.unnest(sqlc.arg(names)::text[]) AS name, pg_catalog.unnest(sqlc.arg(settings)::text[]) AS value,
           pg_catalog.unnest(sqlc.arg(explicit)::boolean[]) AS explicit
) s
WHERE coalesce(pg_catalog.current_setting(s.name, true), '') <> s.value;
