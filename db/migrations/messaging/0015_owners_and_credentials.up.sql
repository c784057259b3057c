-- The services whose aggregate of this id has been erased. An empty list means any.
ALTER TABLE messaging_erased ADD COLUMN owners text[] NOT NULL DEFAULT '{}';

-- Whose aggregate a failed message was about, so that only that person's erasure takes its error.
ALTER TABLE messaging_inbox ADD COLUMN aggregate_owner text NOT NULL DEFAULT '';

-- Which aggregate a business key came with. It is empty for keys that were stored before this column.
ALTER TABLE messaging_keys ADD COLUMN aggregate_id text COLLATE "C" NOT NULL DEFAULT '';

-- The hex of the SHA-256 of a request's credentials, if the program did not say who its caller was.
ALTER TABLE messaging_request_keys ADD COLUMN credentials text COLLATE "C";
