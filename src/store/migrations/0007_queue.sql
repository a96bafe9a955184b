-- The summaries of the cache planner now have one writer, so they need no version to detect a race.

ALTER TABLE reuse RENAME TO old_reuse;

CREATE TABLE reuse (
  -- What the cache planner has learned from traffic: hashes, times and counts, never text.
  account_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  -- Empty in the row of the agent itself.
  prompt_id TEXT NOT NULL,
  updated_at INTEGER NOT NULL,
  summary TEXT NOT NULL,
  UNIQUE (account_id, agent_id, prompt_id)
);

INSERT INTO reuse SELECT account_id, agent_id, prompt_id, updated_at, summary FROM old_reuse;

DROP TABLE old_reuse;
