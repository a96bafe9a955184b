CREATE TABLE idempotency_keys (
  -- The Idempotency-Key of a generation, while its call runs and for 24 hours after it was answered.
  seq INTEGER PRIMARY KEY,
  account_id TEXT NOT NULL,
  user_id TEXT NOT NULL,
  -- SHA-256 of the key, and of the request.
  key_hash TEXT NOT NULL,
  digest TEXT NOT NULL,
  run_id TEXT NOT NULL UNIQUE,
  -- So that the answer is erased with a user who owns either.
  agent_id TEXT NOT NULL,
  prompt_id TEXT,
  answered INTEGER NOT NULL DEFAULT 0,
  -- Until it is answered, this is a lease that the call renews.
  expires_at INTEGER NOT NULL,
  UNIQUE (account_id, user_id, key_hash)
) STRICT;

CREATE INDEX idempotency_keys_by_age ON idempotency_keys (expires_at);

CREATE TABLE kept_answers (
  -- The JSON of a result, in parts, since it can be larger than a row.
  key_seq INTEGER NOT NULL REFERENCES idempotency_keys ON DELETE CASCADE,
  part INTEGER NOT NULL,
  json TEXT NOT NULL,
  PRIMARY KEY (key_seq, part)
) STRICT;
