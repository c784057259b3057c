-- orderctl import keys an order by its reference. This gives that key to the orders that were imported by their content.
INSERT INTO idempotency_keys (key, request_hash, response, created_at)
SELECT DISTINCT ON (1) 'import:reference:' || encode(sha256(convert_to(btrim(o.reference), 'UTF8')), 'hex'), k.request_hash, k.response, k.created_at
FROM idempotency_keys k JOIN orders o ON o.id::text = encode(substr(k.response, 8, 36), 'escape')
WHERE k.key LIKE 'import:%' AND btrim(o.reference) NOT IN ('', '[erased]')
ORDER BY 1, k.created_at
ON CONFLICT DO NOTHING;
