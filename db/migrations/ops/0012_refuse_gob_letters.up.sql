-- Nothing reads a gob envelope after the next migration. A replica that would write one leaves its letter in dlq instead.
ALTER TABLE dead_letters ADD CONSTRAINT dead_letters_have_properties CHECK (properties IS NOT NULL) NOT VALID;
