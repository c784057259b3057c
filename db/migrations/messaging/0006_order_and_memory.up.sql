-- The queue was consumed without order before ordered_since, so aggregates were under way by then.
ALTER TABLE messaging_subscriptions ADD COLUMN was_unordered boolean NOT NULL DEFAULT false;

-- The last few events that were handled, by which an event that a restored publisher has numbered again is recognized.
ALTER TABLE messaging_sequences ADD COLUMN recent bytea NOT NULL DEFAULT '';

-- The newest inbox row that has been pruned. A message that was written later cannot have been forgotten.
ALTER TABLE messaging_healing ADD COLUMN inbox_pruned_through timestamptz;
UPDATE messaging_healing SET inbox_pruned_through = coalesce((SELECT min(updated_at) FROM messaging_inbox), now())
WHERE EXISTS (SELECT FROM messaging_subscriptions);
