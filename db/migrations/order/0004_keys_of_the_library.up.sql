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

-- During a rolling deploy, replicas of the previous release use the same keys through this view. They look a key up by
-- erased_key as well as by itself, and insert that hash if they have found it.
CREATE VIEW idempotency_keys AS
SELECT key, fingerprint AS request_hash, answer AS response, ages_from AS created_at FROM messaging_request_keys;

CREATE FUNCTION write_idempotency_key() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        UPDATE messaging_request_keys SET answer = NEW.response WHERE key = OLD.key AND answer = OLD.response;
    ELSIF EXISTS (SELECT FROM messaging_request_keys WHERE key = NEW.key) THEN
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
