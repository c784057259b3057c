-- name: ListUnfinishedStarts :many
-- What other processes began and never finished. A process that dies just after its commit leaves a row too.
SELECT s.attempt, s.alone FROM messaging_starts s
WHERE s.queue = @queue AND s.message_id = ANY(@message_ids::text[]) AND s.process <> @process
  AND NOT EXISTS (
      SELECT FROM messaging_inbox i WHERE i.message_id = s.message_id AND i.queue = s.queue AND i.status = 'processed'
  );

-- name: NoteStarts :exec
INSERT INTO messaging_starts (queue, message_id, attempt, process, alone)
SELECT @queue, unnest(@message_ids::text[]), unnest(@attempts::integer[]), @process, @alone
ORDER BY 2
ON CONFLICT (queue, message_id, attempt) DO UPDATE
SET process = excluded.process, alone = excluded.alone, started_at = now();

-- name: ForgetStarts :exec
DELETE FROM messaging_starts WHERE queue = @queue AND message_id = ANY(@message_ids::text[]);

-- name: PruneStarts :execrows
DELETE FROM messaging_starts
WHERE ctid = ANY(ARRAY(
    SELECT s.ctid FROM messaging_starts s WHERE s.started_at < now() - @retention::interval
    LIMIT @max_rows FOR UPDATE SKIP LOCKED
));
