-- name: ApplyEvent :exec
-- The state-transition guard. A newer event is applied if its state can be reached, and raises an error if
-- not. An older one leaves only its line in the history. So every arrival order ends in the same summary.
WITH noted AS (
    INSERT INTO history (order_id, version, status, message_id) VALUES (@order_id, @version, @status, @message_id)
)
INSERT INTO summaries AS stored (order_id, status, version, currency, total_amount, item_count, changed_at, dated_version)
VALUES (@order_id, reachable_status('created', @status), @version, @currency, @total_amount, @item_count, sqlc.narg(changed_at), @version)
ON CONFLICT (order_id) DO UPDATE
-- A version that is used again follows from a state which the order database has kept, and not from the stored one.
SET status = CASE WHEN excluded.version > stored.version THEN reachable_status(stored.status, excluded.status) ELSE excluded.status END,
    version = excluded.version, currency = excluded.currency, total_amount = excluded.total_amount, item_count = excluded.item_count,
    changed_at = excluded.changed_at, dated_version = excluded.dated_version
WHERE is_newer(excluded.version, excluded.changed_at, stored);

-- name: GetSummary :one
SELECT sqlc.embed(s), (
    SELECT coalesce(json_agg(json_build_object('version', h.version, 'status', h.status, 'message_id', h.message_id) ORDER BY h.version), '[]')
    FROM history h WHERE h.order_id = s.order_id
)::json AS history
FROM summaries s WHERE s.order_id = $1;

-- name: ListSummaries :many
SELECT sqlc.embed(s), (
    SELECT coalesce(json_agg(json_build_object('version', h.version, 'status', h.status, 'message_id', h.message_id) ORDER BY h.version), '[]')
    FROM history h WHERE h.order_id = s.order_id
)::json AS history
FROM summaries s WHERE s.position < @before ORDER BY s.position DESC LIMIT @max_rows;

-- name: Totals :many
SELECT currency, status, sum(orders)::bigint AS orders, sum(total_amount)::text AS total_amount
FROM totals GROUP BY currency, status HAVING sum(orders) <> 0 ORDER BY currency, status;

-- name: FoldTotals :exec
-- Replaces rows with their sums, once there are enough of them to be worth it.
WITH folded AS (
    DELETE FROM totals
    WHERE ctid = ANY(ARRAY(SELECT t.ctid FROM totals t LIMIT @max_rows FOR UPDATE SKIP LOCKED))
      AND EXISTS (SELECT FROM totals OFFSET @min_rows)
    RETURNING *
)
INSERT INTO totals SELECT currency, status, sum(orders), sum(total_amount) FROM folded GROUP BY currency, status;
