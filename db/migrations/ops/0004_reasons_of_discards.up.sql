UPDATE dead_letters d SET resolved_why = a.reason
FROM audit a
WHERE d.state = 'discarded' AND d.resolved_why = '' AND a.action = 'discard' AND a.queue = d.queue AND a.actor = d.resolved_by
  AND a.message_ids @> ARRAY[d.message_id::text COLLATE "default"];
