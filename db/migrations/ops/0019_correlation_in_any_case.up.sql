CREATE INDEX CONCURRENTLY dead_letters_correlation_folded ON dead_letters (lower(correlation_id));
