CREATE UNIQUE INDEX CONCURRENTLY messaging_request_keys_unnamed ON messaging_request_keys (key) WHERE credentials IS NOT NULL;
