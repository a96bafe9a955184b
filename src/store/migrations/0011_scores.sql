CREATE TABLE scores (
  run_id TEXT NOT NULL,
  name TEXT NOT NULL,
  -- From 0 to 1. True is 1.
  value REAL NOT NULL,
  comment TEXT,
  -- These two are copied from the run, so that scored runs are found without reading the others.
  account_id TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  PRIMARY KEY (run_id, name)
) STRICT, WITHOUT ROWID;

CREATE INDEX scores_by_time ON scores (account_id, started_at);

CREATE TABLE scores_daily (
  -- By the day of the run. It outlives the runs, and names no user or session.
  account_id TEXT NOT NULL,
  day TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  prompt_id TEXT NOT NULL,
  prompt_version INTEGER NOT NULL,
  model TEXT NOT NULL,
  name TEXT NOT NULL,
  scored INTEGER NOT NULL,
  value_sum REAL NOT NULL,
  PRIMARY KEY (account_id, day, agent_id, prompt_id, prompt_version, model, name)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER scores_add AFTER INSERT ON scores BEGIN
  INSERT INTO scores_daily (account_id, day, agent_id, prompt_id, prompt_version, model, name, scored, value_sum)
  SELECT account_id, date(started_at / 1000, 'unixepoch'), agent_id, coalesce(prompt_id, ''),
    coalesce(prompt_version, 0), model, new.name, 1, new.value
  FROM runs WHERE id = new.run_id
  ON CONFLICT DO UPDATE SET scored = scored + 1, value_sum = value_sum + new.value;
END;

CREATE TRIGGER scores_replace AFTER UPDATE OF value ON scores BEGIN
  UPDATE scores_daily SET value_sum = value_sum - old.value + new.value
  WHERE name = new.name AND (account_id, day, agent_id, prompt_id, prompt_version, model) = (
    SELECT account_id, date(started_at / 1000, 'unixepoch'), agent_id, coalesce(prompt_id, ''),
      coalesce(prompt_version, 0), model
    FROM runs WHERE id = new.run_id);
END;

CREATE TRIGGER scores_expire AFTER DELETE ON runs BEGIN
  DELETE FROM scores WHERE run_id = old.id;
END;

CREATE TRIGGER forget_comments_of_user AFTER UPDATE OF user_id ON runs WHEN new.user_id != old.user_id BEGIN
  UPDATE scores SET comment = NULL WHERE run_id = old.id AND comment IS NOT NULL;
END;

CREATE TRIGGER forget_comments_of_session AFTER DELETE ON sessions BEGIN
  UPDATE scores SET comment = NULL
  WHERE comment IS NOT NULL AND run_id IN (SELECT id FROM runs WHERE account_id = old.account_id AND session_id = old.id);
END;
