CREATE TABLE batches (
  -- Message Batches. The provider holds the requests and results of each for 29 days, and this says whose it is.
  seq INTEGER PRIMARY KEY,
  -- The id that the provider gave it.
  id TEXT NOT NULL UNIQUE,
  account_id TEXT NOT NULL REFERENCES accounts,
  key_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  agent_version INTEGER NOT NULL,
  user_id TEXT NOT NULL,
  session_id TEXT,
  -- JSON. NULL once its user is erased.
  metadata TEXT,
  -- The id of the run from which the ids of its runs derive. It also names the reservation, if there is one.
  run_id TEXT NOT NULL,
  reserved INTEGER NOT NULL,
  -- By the requests that are in the ledger so far.
  spent_nano INTEGER NOT NULL DEFAULT 0,
  -- JSON: the version and betas that it was created under, and the batch as the provider last described it.
  headers TEXT NOT NULL,
  last_seen TEXT NOT NULL,
  -- 1 when no caller may see it. It is deleted, here and at the provider, once its requests are in the ledger.
  deleted INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  -- When to ask the provider next. NULL when nothing is left to do.
  check_at INTEGER
) STRICT;

CREATE INDEX batches_by_account ON batches (account_id);

CREATE INDEX batches_by_user ON batches (account_id, user_id) WHERE user_id != '';

CREATE INDEX batches_by_age ON batches (created_at);

CREATE INDEX batches_due ON batches (check_at) WHERE check_at IS NOT NULL;

CREATE TABLE batch_items (
  -- The requests of a batch that are not yet in the ledger.
  batch_seq INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
  run_id TEXT NOT NULL,
  -- JSON: what the run will say of its request.
  facts TEXT NOT NULL,
  -- Only for an account that keeps text.
  input TEXT,
  PRIMARY KEY (batch_seq, run_id)
) STRICT, WITHOUT ROWID;
