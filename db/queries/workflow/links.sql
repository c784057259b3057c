-- name: AddLink :exec
INSERT INTO messaging_workflow_links (kind, id, role, name, value) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING;

-- name: DeleteLink :exec
DELETE FROM messaging_workflow_links WHERE kind = $1 AND id = $2 AND role = $3 AND name = $4 AND value = $5;

-- name: HolderOf :many
-- An alias has at most one.
SELECT l.id, (SELECT w.finished_at IS NOT NULL FROM messaging_workflows w WHERE w.kind = l.kind AND w.id = l.id)::boolean AS finished
FROM messaging_workflow_links l WHERE l.value = @value AND l.role = 'alias' AND l.name = @name AND l.kind = @kind;

-- name: WithAlias :many
SELECT DISTINCT id FROM messaging_workflow_links WHERE value = ANY(@values::text[]) AND role = 'alias';

-- name: ChildrenOf :many
SELECT name AS kind, value AS id FROM messaging_workflow_links l WHERE l.id = @parent_id AND l.kind = @parent_kind AND role = 'child'
ORDER BY name, value LIMIT @max_rows;

-- name: Descendants :many
WITH RECURSIVE family AS (
    SELECT w.kind, w.id, w.id AS root, w.aggregate_owner AS owner FROM messaging_workflows w WHERE w.id = ANY(@ids::text[])
    UNION
    SELECT l.name, l.value, family.root, family.owner
    FROM family JOIN messaging_workflow_links l ON l.id = family.id AND l.kind = family.kind AND l.role = 'child'
)
SELECT id, root, owner FROM family WHERE id <> root;
