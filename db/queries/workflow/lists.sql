-- name: List :many
-- One of the three parts runs, each on its own index. A row that has no state and counts as finished is an empty one.
SELECT kind, id, state, review, created_at, updated_at FROM (
    (SELECT a.* FROM messaging_workflows a
     WHERE sqlc.arg(label)::text = '' AND NOT sqlc.arg(unfinished)::boolean AND a.kind = @kind AND a.id > @after
       AND sqlc.arg(state)::text IN ('', a.state) AND (a.state <> '' OR a.finished_at IS NULL)
     ORDER BY a.id LIMIT @max_rows)
    UNION ALL
    (SELECT u.* FROM messaging_workflows u
     WHERE sqlc.arg(label)::text = '' AND sqlc.arg(unfinished)::boolean AND u.kind = @kind AND u.id > @after AND sqlc.arg(state)::text IN ('', u.state)
       AND u.finished_at IS NULL AND (u.review <> '') = sqlc.arg(in_review)::boolean AND (u.state <> '' OR u.review <> '')
     ORDER BY u.id LIMIT @max_rows)
    UNION ALL
    (SELECT w.* FROM messaging_workflow_links l, LATERAL (SELECT o.* FROM messaging_workflows o WHERE o.kind = l.kind AND o.id = l.id OFFSET 0) w
     WHERE l.value = sqlc.arg(label_value)::text AND l.role = 'label' AND l.name = sqlc.arg(label)::text AND l.kind = @kind AND l.id > @after
       AND sqlc.arg(state)::text IN ('', w.state)
       AND (NOT sqlc.arg(unfinished)::boolean OR w.finished_at IS NULL AND (w.review <> '') = sqlc.arg(in_review)::boolean)
     ORDER BY l.id LIMIT @max_rows)
) found
ORDER BY id;

-- name: ListNewest :many
-- Operators' list of every kind. One of the two parts runs: that of all workflows, or that of some which are already chosen.
WITH chosen AS MATERIALIZED (
    SELECT u.kind, u.id FROM messaging_workflows u
    WHERE sqlc.arg(unfinished)::boolean AND sqlc.arg(label)::text = '' AND cardinality(sqlc.arg(ids)::text[]) = 0 AND u.finished_at IS NULL
      AND (NOT sqlc.arg(in_review)::boolean OR u.review <> '') AND (NOT sqlc.arg(unstarted)::boolean OR u.state = '')
    UNION ALL
    SELECT l.kind, l.id FROM messaging_workflow_links l
    WHERE l.value = sqlc.arg(label_value)::text AND l.role = 'label' AND l.name = sqlc.arg(label)::text
      AND (cardinality(sqlc.arg(ids)::text[]) = 0 OR l.id = ANY(sqlc.arg(ids)::text[]))
    UNION ALL
    SELECT i.kind, i.id FROM messaging_workflows i WHERE sqlc.arg(label)::text = '' AND i.id = ANY(sqlc.arg(ids)::text[])
)
SELECT kind, id, state, review, created_at, updated_at FROM (
    (SELECT a.* FROM messaging_workflows a
     WHERE NOT sqlc.arg(unfinished)::boolean AND sqlc.arg(label)::text = '' AND cardinality(sqlc.arg(ids)::text[]) = 0
       AND (a.created_at, a.kind, a.id) < (sqlc.arg(before)::timestamptz, sqlc.arg(before_kind)::text, sqlc.arg(before_id)::text)
       AND lower(sqlc.arg(kind)::text) IN ('', a.kind) AND lower(sqlc.arg(state)::text) IN ('', lower(a.state)) AND (a.state <> '' OR a.finished_at IS NULL)
     ORDER BY a.created_at DESC, a.kind DESC, a.id DESC LIMIT @max_rows)
    UNION ALL
    SELECT w.* FROM chosen, LATERAL (SELECT o.* FROM messaging_workflows o WHERE o.kind = chosen.kind AND o.id = chosen.id OFFSET 0) w
    WHERE (w.created_at, w.kind, w.id) < (sqlc.arg(before)::timestamptz, sqlc.arg(before_kind)::text, sqlc.arg(before_id)::text)
      AND lower(sqlc.arg(kind)::text) IN ('', w.kind) AND lower(sqlc.arg(state)::text) IN ('', lower(w.state)) AND (w.state <> '' OR w.finished_at IS NULL)
      AND (NOT sqlc.arg(unfinished)::boolean OR w.finished_at IS NULL) AND (NOT sqlc.arg(in_review)::boolean OR w.review <> '')
      AND (NOT sqlc.arg(unstarted)::boolean OR w.state = '')
) found
ORDER BY created_at DESC, kind DESC, id DESC LIMIT @max_rows;

-- name: CountUnfinished :many
SELECT kind, state, count(*) AS unfinished, count(*) FILTER (WHERE review <> '') AS in_review, min(created_at)::timestamptz AS oldest
FROM messaging_workflows WHERE finished_at IS NULL GROUP BY kind, state ORDER BY kind, state;
