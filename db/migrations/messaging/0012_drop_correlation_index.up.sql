DROP INDEX CONCURRENTLY IF EXISTS messaging_outbox_correlation;
