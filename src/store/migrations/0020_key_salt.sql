-- The random part of the secret of a key that was created with an Idempotency-Key. The other parts are not stored.
ALTER TABLE keys ADD COLUMN salt TEXT;
