-- name: LockJobsOf :many
SELECT id, args, headers, last_error, progress FROM messaging_jobs WHERE aggregate_id = $1 ORDER BY id FOR UPDATE;

-- name: RewriteJob :exec
UPDATE messaging_jobs SET args = $2, headers = $3, last_error = $4, progress = $5 WHERE id = $1;

-- name: ListAttemptErrors :many
SELECT attempt, error FROM messaging_job_attempts WHERE job_id = $1 AND error <> '';

-- name: RewriteAttemptError :exec
UPDATE messaging_job_attempts SET error = $3 WHERE job_id = $1 AND attempt = $2;
