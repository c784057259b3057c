-- What an idempotency key becomes when its customer is erased. A repeat of the request still finds it.
CREATE FUNCTION erased_key(key text) RETURNS text LANGUAGE sql STABLE AS $$
SELECT CASE WHEN key LIKE 'import:%' THEN 'import:' ELSE '' END || '[erased]:' || encode(sha256(convert_to(key, 'UTF8')), 'hex')
$$;
