-- How many letters there are of each cause, so that no page has to read them all. Writers only append differences,
-- and so never queue for a row. Ops folds the rows together now and then.
CREATE TABLE letter_counts (
    state   text NOT NULL,
    queue   text NOT NULL,
    reason  text NOT NULL,
    pattern text NOT NULL,
    count   bigint NOT NULL
);

CREATE FUNCTION count_letters() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        DELETE FROM letter_counts;
    END IF;
    IF TG_OP IN ('UPDATE', 'DELETE') THEN
        INSERT INTO letter_counts
        SELECT state, queue, reason, error_pattern(error, aggregate_id, message_id), -count(*) FROM old_rows GROUP BY 1, 2, 3, 4;
    END IF;
    IF TG_OP IN ('UPDATE', 'INSERT') THEN
        INSERT INTO letter_counts
        SELECT state, queue, reason, error_pattern(error, aggregate_id, message_id), count(*) FROM new_rows GROUP BY 1, 2, 3, 4;
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER count_inserts AFTER INSERT ON dead_letters REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION count_letters();
CREATE TRIGGER count_updates AFTER UPDATE ON dead_letters REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION count_letters();
CREATE TRIGGER count_deletes AFTER DELETE ON dead_letters REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION count_letters();
CREATE TRIGGER count_truncates AFTER TRUNCATE ON dead_letters EXECUTE FUNCTION count_letters();
