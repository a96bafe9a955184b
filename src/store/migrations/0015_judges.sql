CREATE TABLE judges (
  account_id TEXT NOT NULL,
  prompt_id TEXT NOT NULL,
  -- The name of the score that it gives.
  name TEXT NOT NULL,
  rubric TEXT NOT NULL,
  model TEXT NOT NULL,
  sample_rate REAL NOT NULL,
  limit_nano INTEGER NOT NULL,
  -- When its name, rubric or model last changed. Agreement counts only later runs.
  since INTEGER NOT NULL,
  PRIMARY KEY (account_id, prompt_id),
  FOREIGN KEY (account_id, prompt_id) REFERENCES prompts (account_id, id) ON DELETE CASCADE
) STRICT;

CREATE TABLE judge_months (
  -- It outlives the judge, so that setting one again does not reset its limit.
  account_id TEXT NOT NULL,
  prompt_id TEXT NOT NULL,
  month TEXT NOT NULL,
  -- With the worst case of each call that has not ended.
  spent_nano INTEGER NOT NULL DEFAULT 0,
  scored INTEGER NOT NULL DEFAULT 0,
  failed INTEGER NOT NULL DEFAULT 0,
  over_limit INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (account_id, prompt_id, month)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs_to_judge (
  run_id TEXT PRIMARY KEY,
  -- When the sweep should next queue it.
  due_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX runs_to_judge_by_time ON runs_to_judge (due_at);

CREATE TRIGGER sample_for_judge AFTER INSERT ON runs WHEN new.has_content AND new.status = 'succeeded' BEGIN
  -- The minute lets its content spread through KV.
  INSERT INTO runs_to_judge SELECT new.id, new.started_at + new.duration_ms + 60000 FROM judges
  WHERE account_id = new.account_id AND prompt_id = new.prompt_id AND abs(random() % 1000000) < sample_rate * 1000000
  ON CONFLICT DO NOTHING;
END;
