-- Format 1 kept an unsent email's order in content. Each such email gets a job, which keeps its Message-ID.
INSERT INTO messaging_jobs (id, kind, destination, args, state, last_error, acted, unknown, due_at, first_due_at,
                            aggregate_id, correlation_id, causation_id, traceparent, tracestate, headers)
SELECT id, 'email', 'email', convert_to('{"message_id":"' || id || '","order":', 'UTF8') || content || '}'::bytea,
       CASE status WHEN 'failed' THEN 'parked' ELSE 'waiting' END, CASE status WHEN 'failed' THEN last_error ELSE '' END,
       attempts > 0, status = 'sending', now(), now(),
       order_id, correlation_id, message_id, traceparent, '', ''
FROM notifications
WHERE due_at < 'infinity' AND status <> 'sent' AND content IS NOT NULL
ON CONFLICT DO NOTHING;

-- These already had a job, and an operator has retried them through a replica that knew no jobs.
UPDATE messaging_jobs j SET state = 'waiting', due_at = now(), first_due_at = now(), spent = 0
FROM notifications n
WHERE n.id = j.id AND j.state = 'parked' AND n.due_at < 'infinity' AND n.status IN ('pending', 'sending');

-- The job has the order and the correlation id, and erasure reaches them there.
UPDATE notifications
SET due_at = 'infinity', content = NULL, correlation_id = '', status = CASE status WHEN 'sending' THEN 'pending' ELSE status END
WHERE correlation_id <> '' OR content IS NOT NULL OR due_at < 'infinity' AND status <> 'sent';
