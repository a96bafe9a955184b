-- What the cache planner has learned from traffic: hashes, times and counts, never text.
CREATE TABLE reuse (
  account_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  -- '' is the agent's own row.
  prompt_id TEXT NOT NULL,
  -- Raised by every write, so that of two isolates updating at once, one finds that it lost.
  version INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  summary TEXT NOT NULL,
  UNIQUE (account_id, agent_id, prompt_id)
);
