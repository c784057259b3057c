-- When the order had its version dated_version. A replica that knows neither column leaves them behind its own writes.
ALTER TABLE summaries ADD COLUMN changed_at timestamptz, ADD COLUMN dated_version bigint;

-- Whether an event is newer than what is stored. Versions decide, unless the order database has been restored and has
-- used some of them again. Then the time of the change does. The margin allows for the clocks of different replicas.
CREATE FUNCTION is_newer(version bigint, changed_at timestamptz, stored summaries) RETURNS boolean LANGUAGE sql STABLE AS $$
SELECT CASE
    WHEN changed_at IS NULL OR stored.changed_at IS NULL OR stored.dated_version <> stored.version THEN version > stored.version
    WHEN version > stored.version THEN changed_at > stored.changed_at - interval '100 milliseconds'
    WHEN version = stored.version THEN changed_at > stored.changed_at
    ELSE changed_at > stored.changed_at + interval '100 milliseconds'
END
$$;
