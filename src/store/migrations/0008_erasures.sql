CREATE TABLE erasures (
  -- What was erased in the last 30 days, so that a run which arrives afterwards can be erased too.
  account_id TEXT NOT NULL,
  -- A hash of the id of a user. Or the id of a prompt of theirs, or of a session that had a turn running.
  subject TEXT NOT NULL,
  -- Runs that started by this time are erased.
  erased_at INTEGER NOT NULL,
  -- Only until all that is stored has been erased: the id of the user, and a JSON list of the ids of their prompts.
  user_id TEXT,
  prompt_ids TEXT,
  PRIMARY KEY (account_id, subject)
) STRICT, WITHOUT ROWID;

CREATE INDEX erasures_by_age ON erasures (erased_at);

CREATE INDEX erasures_unfinished ON erasures (erased_at) WHERE user_id IS NOT NULL;
