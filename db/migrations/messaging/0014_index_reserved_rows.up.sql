CREATE INDEX CONCURRENTLY messaging_outbox_reserved ON messaging_outbox (next_attempt_at)
WHERE published_seq IS NULL AND attempts = 0 AND next_attempt_at > created_at;
