-- Format 1 wrote <, > and & in a body as \u003c, \u003e and \u0026. A current state is sent under the id of the event
-- that has the same bytes, so all bodies need one spelling. An escape counts only after an even run of backslashes.
-- LATIN1 turns each byte into one character and back, whatever the bytes are.
UPDATE messaging_outbox
SET body = convert_to(
    regexp_replace(regexp_replace(regexp_replace(convert_from(body, 'LATIN1'),
        '(?<!\\)((?:\\\\)*)\\u003c', '\1<', 'g'),
        '(?<!\\)((?:\\\\)*)\\u003e', '\1>', 'g'),
        '(?<!\\)((?:\\\\)*)\\u0026', '\1&', 'g'),
    'LATIN1')
WHERE (position('\\u003'::bytea IN body) > 0 OR position('\\u0026'::bytea IN body) > 0) AND position('\x00'::bytea IN body) = 0;
