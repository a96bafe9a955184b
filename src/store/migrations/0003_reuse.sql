-- What the cache planner has learned from traffic: hashes, times and counts, never text.
CREATE TABLE reuse (
  account_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  -- '' is the agent's own row.
  prompt_id TEXT NOT NULL,
  summary TEXT NOT NULL,
  updated_at INTEGER NOT NULL,
  PRIMARY KEY (account_id, agent_id, prompt_id)
) WITHOUT ROWID;
