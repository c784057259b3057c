-- Fails a step that was worked out from a row which has changed since. The code makes the transaction run again.
CREATE FUNCTION messaging_refuse_changed_workflow() RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RAISE serialization_failure USING MESSAGE = 'the workflow has changed since it was read, so its step runs again';
END
$$;
