-- A job that was told to wait past its time limit is parked at that limit.
UPDATE messaging_jobs j SET not_before = j.due_at, due_at = j.first_due_at + k.time_limit
FROM messaging_job_kinds k
WHERE j.kind = k.kind AND j.state = 'waiting' AND j.attempts > 0 AND j.due_at > j.first_due_at + k.time_limit;

-- JSON cannot write a later year.
UPDATE messaging_jobs SET due_at = least(due_at, '9999-12-30Z'), first_due_at = least(first_due_at, '9999-12-30Z')
WHERE greatest(due_at, first_due_at) > '9999-12-30Z';
