-- Each checkout becomes a workflow, with its history, its timer and its calls.
LOCK TABLE checkouts;

CREATE TEMPORARY TABLE moving ON COMMIT DROP AS
SELECT c.order_id, m, m ->> 'phase' AS phase, coalesce(m ->> 'review', '') AS review,
       (m ->> 'phase') IN ('undoing', 'failed') AS is_undoing, coalesce(m -> 'awaiting', '{}') AS awaiting,
       'checkout-pay-' || c.order_id AS pay_key, timer.id AS timer, timer.first_due_at AS due, pay.id AS pay, cancel.id AS cancel
FROM checkouts c
-- A person's note may hold a NUL, which jsonb refuses.
CROSS JOIN LATERAL (SELECT regexp_replace(c.machine::text, '(?<!\\)((?:\\\\)*)\\u0000', '\1 ', 'g')::jsonb AS m) parsed
LEFT JOIN messaging_jobs timer ON timer.kind = 'expire' AND timer.key = c.order_id AND timer.state NOT IN ('cancelled', 'discarded')
    AND timer.ended_at IS NULL AND m ->> 'phase' IN ('reserving', 'charging')
LEFT JOIN messaging_jobs pay ON pay.kind = 'pay-order' AND pay.key = c.order_id AND pay.state NOT IN ('cancelled', 'discarded')
    AND pay.state IN ('waiting', 'running', 'paused') AND m ->> 'phase' = 'paying'
LEFT JOIN messaging_jobs cancel ON cancel.kind = 'cancel-order' AND cancel.key = c.order_id AND cancel.state NOT IN ('cancelled', 'discarded')
    AND cancel.ended_at IS NULL;

-- While paying, a checkout is in review exactly when no job is asking the Order API.
UPDATE moving SET review = CASE WHEN pay IS NULL THEN coalesce(nullif(review, ''), 'the job that pays the order was given up on') ELSE '' END
WHERE phase = 'paying';
-- One that was reopened after it had failed is waiting for its money again.
UPDATE moving SET phase = 'undoing' WHERE phase = 'failed' AND review <> '';

INSERT INTO messaging_workflows (kind, id, state, review, steps, finished_at, jobs, instance)
SELECT 'checkout', order_id, phase, why, jsonb_array_length(m -> 'steps'),
       CASE WHEN phase IN ('completed', 'failed') AND review = '' THEN now() END,
       jsonb_strip_nulls(jsonb_build_object('timer expired', timer, 'call pay-order', pay, 'call cancel-order', cancel)),
       convert_to(jsonb_strip_nulls(jsonb_build_object(
           'state', phase, 'version', 1,
           'timers', CASE WHEN timer IS NOT NULL THEN jsonb_build_object('expired', jsonb_build_object('due', due, 'body', '{}'::jsonb)) END,
           'calls', jsonb_build_object('pay-order', nullif(pay IS NOT NULL, false), 'cancel-order', nullif(cancel IS NOT NULL, false)),
           'review', CASE WHEN review <> '' THEN jsonb_build_object('why', why, 'actions', CASE
               WHEN phase = 'paying' THEN '["try-again", "say-who-paid"]'::jsonb
               WHEN refused THEN '["refunded-by-hand", "try-again"]'
               ELSE '["refunded-by-hand", "nothing-to-refund"]' END) END,
           'data', jsonb_build_object(
               'basket', m -> 'basket', 'order_status', m -> 'order_status', 'order_versions', m -> 'order_versions', 'pay_key', pay_key,
               'reason', m -> 'reason', 'charge_asked', m -> 'charge_asked', 'charge_taken', m -> 'charge_taken',
               'doubt', CASE WHEN is_undoing THEN nullif(review, '') END, 'refund_refused', refused,
               'released', is_undoing AND NOT awaiting ? 'release the stock',
               'uncharged', is_undoing AND NOT awaiting ? 'refund any charge' AND review = '',
               'order_closed', is_undoing AND cancel IS NULL
           )
       ))::text, 'UTF8')
FROM moving
CROSS JOIN LATERAL (SELECT review LIKE '%refused the refund%' AS refused, CASE WHEN review = '' THEN '' ELSE format(
    'A charge of %s minor units of %s is in doubt: %s', m #>> '{basket,total}', m #>> '{basket,currency}', review) END AS why) said;

INSERT INTO messaging_workflow_steps (kind, id, number, at, message_id, state, what, quotes)
SELECT 'checkout', order_id, number, (step ->> 'at')::timestamptz, '', '', step ->> 'what', step ->> 'what' LIKE 'settled by%'
FROM moving, jsonb_array_elements(m -> 'steps') WITH ORDINALITY steps (step, number);

-- A timer that no checkout waits for becomes stale, and does nothing when it fires.
UPDATE messaging_jobs
SET kind = 'workflow-timer', destination = 'workflow-timer', key = id::text,
    args = convert_to(json_build_object('kind', 'checkout', 'id', key, 'timer', 'expired')::text, 'UTF8')
WHERE kind = 'expire' AND ended_at IS NULL;

UPDATE messaging_jobs j
SET args = convert_to((convert_from(j.args, 'UTF8')::jsonb || jsonb_build_object('pay_key', moving.pay_key))::text, 'UTF8')
FROM moving WHERE j.id = moving.pay;

-- Payment must not move the money again for a checkout that a person has settled.
INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body)
SELECT gen_random_uuid(), 'payment', 'payment.settle', order_id, order_id,
       convert_to(json_build_object('order_id', order_id, 'refunded', true)::text, 'UTF8')
FROM moving WHERE m ->> 'settled' = 'true' AND review = '';

DROP TABLE checkouts;
