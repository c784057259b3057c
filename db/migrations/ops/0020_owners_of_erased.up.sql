-- The services whose aggregate of this id has been erased. An empty list means any.
ALTER TABLE erased ADD COLUMN owners text[] NOT NULL DEFAULT '{}';
