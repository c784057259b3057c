-- This locks the letters until they have been counted again. New ones wait in dlq meanwhile.
DROP INDEX dead_letters_causes, dead_letters_correlation;

-- An error's first line without what differs from one message to the next: its own ids, any UUID, times and numbers.
CREATE OR REPLACE FUNCTION error_pattern(error text, aggregate_id text, message_id text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN error = '' THEN '' ELSE regexp_replace(
        replace(replace(split_part(error, E'\n', 1) COLLATE "C",
            CASE WHEN length(aggregate_id) > 3 THEN aggregate_id ELSE '' END, '…'),
            CASE WHEN length(message_id) > 3 THEN message_id ELSE '' END, '…'),
        '[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\d{4}-\d\d-\d\d[T ][0-9:.]+|(?<!SQLSTATE [0-9A-Z]{0,4})\d+(\.\d+)*', '…', 'g'
    ) END
$$;

DELETE FROM letter_counts;
INSERT INTO letter_counts
SELECT state, queue, reason, error_pattern(error, aggregate_id, message_id), count(*) FROM dead_letters GROUP BY 1, 2, 3, 4;
