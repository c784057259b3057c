-- This locks the letters until they have been counted again. New ones wait in dlq meanwhile.
DROP INDEX dead_letters_causes;

-- An error's first line without what differs from one message to the next: its own ids, any UUID, times and numbers.
-- A status code is part of the cause, so it stays.
CREATE OR REPLACE FUNCTION error_pattern(error text, aggregate_id text, message_id text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN error = '' THEN '' ELSE replace(regexp_replace(
        regexp_replace(
            replace(replace(split_part(error, E'\n', 1) COLLATE "C",
                CASE WHEN length(aggregate_id) > 3 THEN aggregate_id ELSE '' END, '…'),
                CASE WHEN length(message_id) > 3 THEN message_id ELSE '' END, '…'),
            '\m((?:answered|responded|status|code|HTTP)(?: with)?[:=]? ?)([1-5])(\d)(\d)\M', E'\\1\x01\\2\x01\\3\x01\\4', 'gi'),
        '[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\d{4}-\d\d-\d\d[T ][0-9:.]+|(?<!SQLSTATE [0-9A-Z]{0,4}|\x01)\d+(\.\d+)*', '…', 'g'
    ), E'\x01', '') END
$$;

DELETE FROM letter_counts;
INSERT INTO letter_counts
SELECT state, queue, reason, error_pattern(error, aggregate_id, message_id), count(*) FROM dead_letters GROUP BY 1, 2, 3, 4;

-- The aggregates and destinations of an entry's subjects.
ALTER TABLE audit ADD COLUMN about text[] NOT NULL DEFAULT '{}';

-- These were previews, which nothing can confirm any more.
DROP TABLE receipts;
