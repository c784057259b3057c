CREATE INDEX CONCURRENTLY messaging_outbox_correlation_folded ON messaging_outbox (lower(correlation_id));
