-- Writes an outbox row that no relay will claim until the lease ends, because the caller is about to publish it from memory.
-- It writes an ordinary row instead if the event might overtake an earlier one of its aggregate, or if the caller has taken
-- a role that may only add rows. It reads at most 50 rows of the aggregate, so one with more is never reserved.
CREATE FUNCTION messaging_enqueue_and_reserve(
    new_message_id uuid, new_exchange text, new_type text, new_schema_version integer, new_aggregate_id text, new_correlation_id text,
    new_causation_id text, new_traceparent text, new_tracestate text, new_headers text, new_body bytea, lease interval
) RETURNS boolean LANGUAGE plpgsql VOLATILE SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
    reserves boolean := has_table_privilege('messaging_outbox', 'SELECT');
BEGIN
    IF reserves THEN
        SELECT count(*) < 50 AND count(*) = count(earlier.published_seq) INTO reserves
        FROM (SELECT o.published_seq FROM messaging_outbox o WHERE o.aggregate_id = new_aggregate_id LIMIT 50) earlier;
    END IF;
    INSERT INTO messaging_outbox (message_id, exchange, type, schema_version, aggregate_id, correlation_id, causation_id,
                                  traceparent, tracestate, headers, body, next_attempt_at)
    VALUES (new_message_id, new_exchange, new_type, new_schema_version, new_aggregate_id, new_correlation_id, new_causation_id,
            new_traceparent, new_tracestate, new_headers, new_body, CASE WHEN reserves THEN clock_timestamp() + lease ELSE now() END);
    RETURN reserves;
END
$$;
