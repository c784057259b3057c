-- Adds a job with its first attempt already begun, and reports whether it has. The job is added as waiting if its kind or
-- destination is held back, or if the caller has taken a role that may only add jobs.
CREATE FUNCTION messaging_add_and_claim_job(
    new_id uuid, new_kind text, new_key text, new_destination text, new_args bytea, new_aggregate_id text,
    new_correlation_id text, new_causation_id text, new_traceparent text, new_tracestate text, new_headers text, lease interval
) RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    claims boolean := has_table_privilege('messaging_job_attempts', 'INSERT')
        AND has_table_privilege('messaging_job_holds', 'SELECT') AND has_table_privilege('messaging_job_pauses', 'SELECT');
BEGIN
    IF claims THEN
        claims := NOT EXISTS (SELECT FROM messaging_job_holds h WHERE h.kind = new_kind)
            AND NOT EXISTS (SELECT FROM messaging_job_pauses p WHERE p.destination = new_destination);
    END IF;
    INSERT INTO messaging_jobs (id, kind, key, destination, args, state, attempts, due_at, first_due_at,
                                aggregate_id, correlation_id, causation_id, traceparent, tracestate, headers)
    VALUES (new_id, new_kind, nullif(new_key, ''), new_destination, new_args,
            CASE WHEN claims THEN 'running' ELSE 'waiting' END, claims::integer,
            statement_timestamp() + CASE WHEN claims THEN lease ELSE interval '0' END, statement_timestamp(),
            new_aggregate_id, new_correlation_id, new_causation_id, new_traceparent, new_tracestate, new_headers)
    ON CONFLICT DO NOTHING;
    IF NOT (claims AND FOUND) THEN
        RETURN false;
    END IF;
    INSERT INTO messaging_job_attempts (job_id, attempt, started_at) VALUES (new_id, 1, statement_timestamp());
    RETURN true;
END
$$;
