-- name: ShareErasureLock :many
-- Parking shares this lock and an erasure takes it alone, so each letter is scrubbed by one or the other.
SELECT true AS taken FROM pg_advisory_xact_lock_shared('erased'::regclass::oid::bigint);

-- name: TakeErasureLock :exec
SELECT pg_advisory_xact_lock('erased'::regclass::oid::bigint);

-- name: NoteErased :exec
INSERT INTO erased AS e (aggregate_id, fields, owners, subject_hash) VALUES (@aggregate_id, @fields::text[], @owners::text[], @subject_hash::bytea)
ON CONFLICT (aggregate_id) DO UPDATE
SET fields = ARRAY(SELECT DISTINCT unnest(e.fields || excluded.fields)), subject_hash = excluded.subject_hash,
    owners = ARRAY(SELECT DISTINCT unnest(e.owners || excluded.owners) WHERE e.owners <> '{}' AND excluded.owners <> '{}');

-- name: ListUnfinished :many
SELECT aggregate_id, fields, owners FROM erased WHERE subject_hash = $1;

-- name: FinishErasure :exec
UPDATE erased SET subject_hash = NULL WHERE subject_hash = $1;

-- name: ListErased :many
SELECT aggregate_id, fields, owners FROM erased WHERE aggregate_id > @after ORDER BY aggregate_id LIMIT @max_rows;

-- name: FindErased :many
SELECT aggregate_id, fields, owners FROM erased WHERE aggregate_id = ANY(@aggregate_ids::text[]);

-- name: ListLettersAbout :many
-- Reads every letter, since another client's may name the subject and not say which aggregate it is about.
SELECT id, aggregate_id, queue, error, resolved_why, earlier_parkings::text AS earlier_parkings FROM dead_letters
WHERE aggregate_id = ANY(@aggregate_ids::text[])
   OR strpos(
          lower((encode(body, 'escape') || encode(convert_to(concat(error, earlier_parkings::text, resolved_why, properties::text), 'UTF8'), 'escape')) COLLATE "C"),
          lower(encode(sqlc.arg(subject)::bytea, 'escape') COLLATE "C")
      ) > 0
ORDER BY id;

-- name: RewriteLetter :exec
-- The old fingerprint would confirm a guess at the old body. If another letter has the new one, any will do.
UPDATE dead_letters d
SET body = @body, properties = sqlc.arg(properties)::text::json, error = @error, resolved_why = @resolved_why, correlation_id = @correlation_id,
    fingerprint = CASE WHEN EXISTS (SELECT FROM dead_letters o WHERE o.fingerprint = sqlc.arg(fingerprint)::bytea AND o.id <> d.id)
        THEN sha256(int8send(d.id)) ELSE sqlc.arg(fingerprint)::bytea END
WHERE d.id = @id;

-- name: EraseEarlierErrors :exec
UPDATE dead_letters
SET earlier_parkings = (SELECT jsonb_agg(p || jsonb_build_object('error', sqlc.arg(erased)::text)) FROM jsonb_array_elements(earlier_parkings) p)
WHERE id = @id AND earlier_parkings <> '[]';

-- name: ListReasonsNaming :many
SELECT id, reason FROM audit WHERE strpos(lower(reason), lower(@subject::text)) > 0;

-- name: RewriteReason :exec
UPDATE audit SET reason = $2 WHERE id = $1;
