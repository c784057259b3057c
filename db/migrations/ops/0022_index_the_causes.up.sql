CREATE INDEX CONCURRENTLY dead_letters_causes ON dead_letters
    (queue, reason, hashtextextended(error_pattern(error, aggregate_id, message_id) COLLATE "C", 0), parked_at)
WHERE state = 'parked';
