-- A SKU is the same in any letter case and with spaces around it. This is the spelling that is stored.
CREATE FUNCTION sku_key(sku text) RETURNS text LANGUAGE sql IMMUTABLE AS $$ SELECT sku $$;

-- The database's own collation may know the case of ASCII letters only, so take the best that the server has.
DO $$
BEGIN
    EXECUTE format(
        'CREATE OR REPLACE FUNCTION sku_key(sku text) RETURNS text LANGUAGE sql IMMUTABLE RETURN upper(btrim(sku, %L) COLLATE %I)',
        E' \t\r\n' || convert_from('\xc2a0', 'UTF8'),
        (SELECT name FROM unnest(ARRAY['pg_c_utf8', 'und-x-icu', 'default']) WITH ORDINALITY choices (name, rank)
         WHERE to_regcollation(quote_ident(name)) IS NOT NULL ORDER BY rank LIMIT 1));
END
$$;

WITH spellings AS (DELETE FROM stock WHERE sku <> sku_key(sku) RETURNING *)
INSERT INTO stock AS s SELECT sku_key(sku), sum(on_hand), sum(reserved) FROM spellings GROUP BY 1
ON CONFLICT (sku) DO UPDATE SET on_hand = s.on_hand + excluded.on_hand, reserved = s.reserved + excluded.reserved;

WITH spellings AS (DELETE FROM reservations WHERE sku <> sku_key(sku) RETURNING *)
INSERT INTO reservations AS r SELECT order_id, sku_key(sku), sum(units) FROM spellings GROUP BY 1, 2
ON CONFLICT (order_id, sku) DO UPDATE SET units = r.units + excluded.units;
