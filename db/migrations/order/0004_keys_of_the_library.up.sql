LOCK TABLE idempotency_keys;

CREATE OR REPLACE FUNCTION erased_key(key text) RETURNS text LANGUAGE sql STABLE AS $$
SELECT encode(sha256(convert_to(key, 'UTF8')), 'hex')
$$;

-- Every answer begins {"id":" and then has its order's id. An erased key already holds its hash.
INSERT INTO messaging_request_keys (key, caller, anyones, fingerprint, answer, aggregate_id, ages_from)
SELECT coalesce(substring(key FROM '^(?:import:)?\[erased\]:([0-9a-f]{64})$'), erased_key(key)), erased_key(''), true,
       request_hash, response, encode(substr(response, 8, 36), 'escape'), CASE WHEN key LIKE 'import:%' THEN 'infinity' ELSE created_at END
FROM idempotency_keys
ON CONFLICT DO NOTHING;

DROP TABLE idempotency_keys;

-- During a rolling deploy, replicas of the previous release use the same keys through this view. They look a key up as it
-- was sent, and only its hash is stored, so the column has a type whose "=" compares a hash with a key.
CREATE DOMAIN hashed_key AS text COLLATE "C";
CREATE FUNCTION is_hash_of(hashed_key, text) RETURNS boolean LANGUAGE sql STABLE AS 'SELECT $1::text IN ($2, erased_key($2))';
CREATE FUNCTION is_hash_of(hashed_key, hashed_key) RETURNS boolean LANGUAGE sql STABLE AS 'SELECT is_hash_of($1, $2::text)';
CREATE OPERATOR = (LEFTARG = hashed_key, RIGHTARG = text, FUNCTION = is_hash_of);
CREATE OPERATOR = (LEFTARG = hashed_key, RIGHTARG = hashed_key, FUNCTION = is_hash_of);

CREATE VIEW idempotency_keys AS
SELECT key::hashed_key AS key, fingerprint AS request_hash, answer AS response, ages_from AS created_at FROM messaging_request_keys;

CREATE FUNCTION write_idempotency_key() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        UPDATE messaging_request_keys SET answer = NEW.response WHERE key = OLD.key::text AND answer = OLD.response;
    ELSIF EXISTS (SELECT FROM messaging_request_keys WHERE key = erased_key(NEW.key)) THEN -- under any caller
        RAISE unique_violation;
    ELSE
        INSERT INTO messaging_request_keys (key, caller, anyones, fingerprint, answer, aggregate_id, ages_from)
        VALUES (erased_key(NEW.key), erased_key(''), true, NEW.request_hash, NEW.response, encode(substr(NEW.response, 8, 36), 'escape'),
                CASE WHEN NEW.key LIKE 'import:%' THEN 'infinity' ELSE now() END);
    END IF;
    RETURN NEW;
END
$$;

CREATE TRIGGER write_idempotency_key INSTEAD OF INSERT OR UPDATE ON idempotency_keys FOR EACH ROW EXECUTE FUNCTION write_idempotency_key();
