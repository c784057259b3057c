-- Format 1 stored a letter's properties with Go's encoding/gob, as
--   struct{ Message struct{ ID, Type, CorrelationID, ContentType string; Timestamp time.Time; Headers map[string]string }
--           Exchange, RoutingKey string }
-- Each of the first two functions takes one value off the front of rest.

CREATE FUNCTION gob_number(INOUT rest bytea, OUT number integer) LANGUAGE plpgsql AS $$
DECLARE
    width integer := 0;
BEGIN
    number := get_byte(rest, 0);
    IF number > 127 THEN -- then it is the negated count of the bytes that follow
        width := 256 - number;
        number := ('x' || lpad(encode(substr(rest, 2, width), 'hex'), 8, '0'))::bit(32)::integer;
    END IF;
    rest := substr(rest, width + 2);
END $$;

CREATE FUNCTION gob_bytes(INOUT rest bytea, OUT bytes bytea) LANGUAGE sql AS $$
    SELECT substr(n.rest, n.number + 1), substr(n.rest, 1, n.number) FROM gob_number($1) n
$$;

CREATE FUNCTION gob_text(bytes bytea) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN to_jsonb(convert_from(bytes, 'UTF8'));
EXCEPTION WHEN character_not_in_repertoire THEN
    RETURN jsonb_build_object('base64', translate(encode(bytes, 'base64'), E'\n', ''));
END $$;

CREATE FUNCTION gob_letter(stream bytea) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    -- The fields of the inner struct, and then those of the outer one.
    names CONSTANT text[] := '{message_id,type,correlation_id,content_type,timestamp,headers,exchange,routing_key}';
    letter jsonb := '{"headers": {}}';
    rest bytea; bytes bytea; header bytea;
    field integer := 0; step integer; pairs integer;
BEGIN
    WHILE length(stream) > 0 LOOP -- the types come first, and the value last
        SELECT * INTO stream, rest FROM gob_bytes(stream);
    END LOOP;
    rest := (gob_number((gob_number(rest)).rest)).rest; -- past the type's id, and into the inner struct

    WHILE length(rest) > 0 LOOP
        SELECT * INTO rest, step FROM gob_number(rest); -- how many fields on the next one is, or 0 at a struct's end
        field := CASE step WHEN 0 THEN 6 ELSE field + step END;
        CONTINUE WHEN step = 0;
        IF names[field] = 'headers' THEN
            SELECT * INTO rest, pairs FROM gob_number(rest);
            FOR pair IN 1..pairs LOOP
                SELECT * INTO rest, header FROM gob_bytes(rest);
                SELECT * INTO rest, bytes FROM gob_bytes(rest);
                letter := jsonb_set(letter, ARRAY['headers', gob_text(header) #>> '{}'], gob_text(bytes));
            END LOOP;
            CONTINUE;
        END IF;
        SELECT * INTO rest, bytes FROM gob_bytes(rest);
        letter := letter || jsonb_build_object(names[field], CASE names[field]
            -- A version byte, and then the seconds since the year 1.
            WHEN 'timestamp' THEN to_jsonb(greatest(('x' || encode(substr(bytes, 2, 8), 'hex'))::bit(64)::bigint, 0) - 62135596800)
            ELSE gob_text(bytes) END);
    END LOOP;
    RETURN letter;
END $$;

UPDATE dead_letters SET properties = gob_letter(envelope), envelope = '' WHERE properties IS NULL;

DROP FUNCTION gob_letter(bytea), gob_text(bytea), gob_bytes(bytea), gob_number(bytea);
