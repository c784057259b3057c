UPDATE messaging_subscriptions s SET was_unordered = true
WHERE s.ordered_since IS NOT NULL
  AND EXISTS (SELECT FROM messaging_inbox i WHERE i.queue = s.queue COLLATE "C" AND i.first_seen_at < s.ordered_since);
