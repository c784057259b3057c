-- Adds what the triggers have not counted. One statement sees both tables at one moment, so it needs no lock.
INSERT INTO letter_counts
SELECT state, queue, reason, error_pattern(error, aggregate_id, message_id), count(*) FROM dead_letters GROUP BY 1, 2, 3, 4
UNION ALL
SELECT c.state, c.queue, c.reason, c.pattern, -c.count FROM letter_counts c;
