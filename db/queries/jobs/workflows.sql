-- name: Withdraw :many
-- As Cancel does, it leaves a running job unlocked.
UPDATE messaging_jobs SET state = 'cancelled', args = NULL, ended_at = now()
WHERE id = $1 AND NOT acted AND state IN ('waiting', 'queued', 'paused', 'parked')
RETURNING id;

-- name: GiveToReview :exec
UPDATE messaging_jobs SET workflow = sqlc.arg(workflow)::text WHERE id = @id AND state = 'parked';

-- name: EndWithReview :exec
UPDATE messaging_jobs SET state = 'done', last_error = @why, args = NULL, progress = '', headers = '', ended_at = now()
WHERE id = @id AND state = 'parked';

-- name: SettleParked :exec
UPDATE messaging_jobs SET state = 'done', last_error = @why, args = NULL, progress = '', headers = '', ended_at = now()
WHERE kind = @kind AND key = @key::text AND state = 'parked';
