-- A parked job whose key a newer job has taken must never run again.
UPDATE messaging_jobs
SET state = 'discarded', args = NULL, progress = '', headers = '', ended_at = now(), last_error = 'replaced by a newer job; ' || last_error
WHERE state = 'parked' AND key IS NULL AND shared_key IS NOT NULL;
