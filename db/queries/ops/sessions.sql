-- name: StartSession :exec
WITH ended AS (DELETE FROM sessions s WHERE s.token_hash = sqlc.arg(replaced_hash))
INSERT INTO sessions (token_hash, name, expires_at) VALUES (@token_hash, @name, now() + @lasts::interval);

-- name: GetSession :one
SELECT name FROM sessions WHERE token_hash = $1 AND expires_at > now();

-- name: EndSession :exec
DELETE FROM sessions WHERE token_hash = $1;

-- name: PruneSessions :execrows
DELETE FROM sessions WHERE expires_at < now();
