-- Every event goes through the relay's claim.
DROP FUNCTION messaging_enqueue_and_reserve;
DROP INDEX messaging_outbox_reserved;
