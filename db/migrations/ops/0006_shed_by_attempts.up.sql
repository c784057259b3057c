-- Letters that have spent no attempt go back first.
CREATE INDEX CONCURRENTLY dead_letters_shed_by_attempts ON dead_letters (queue, attempts, id)
WHERE state = 'parked' AND reason IN ('overflowed', 'expired');
