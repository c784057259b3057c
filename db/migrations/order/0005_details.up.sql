-- The fields of an order that have no column of their own, as JSON.
ALTER TABLE orders ADD COLUMN details bytea NOT NULL DEFAULT '{}';

DROP VIEW idempotency_keys;
DROP FUNCTION write_idempotency_key;
DROP DOMAIN hashed_key CASCADE;
