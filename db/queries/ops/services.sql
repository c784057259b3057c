-- name: TryLock :one
SELECT pg_try_advisory_xact_lock(hashtext(@name::text));

-- name: ListQueues :many
SELECT * FROM queues ORDER BY name;

-- name: SaveQueue :exec
INSERT INTO queues (name, service, since, max_length, inbox_retention, exchanges, patterns) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (name) DO UPDATE
SET service = excluded.service, since = excluded.since, max_length = excluded.max_length, inbox_retention = excluded.inbox_retention,
    exchanges = excluded.exchanges, patterns = excluded.patterns;

-- name: ListServices :many
SELECT name, exchange, sends_to, public_fields FROM services;

-- name: SaveService :exec
INSERT INTO services (name, exchange, sends_to, public_fields) VALUES ($1, $2, $3, $4)
ON CONFLICT (name) DO UPDATE SET exchange = excluded.exchange, sends_to = excluded.sends_to, public_fields = excluded.public_fields;
