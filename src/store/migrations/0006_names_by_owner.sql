-- Gives each user names of their own, and gives prompts and agent versions a position that is never reused.
-- SQLite changes a key only by copying the table. Versions and labels are copied too, or they would go with
-- the old prompts by their foreign keys.

DROP TRIGGER remember_deleted_name;
DROP TRIGGER remember_changed_name;

ALTER TABLE agent_versions RENAME TO old_agent_versions;
ALTER TABLE prompts RENAME TO old_prompts;
ALTER TABLE prompt_versions RENAME TO old_prompt_versions;
ALTER TABLE labels RENAME TO old_labels;
ALTER TABLE former_names RENAME TO old_former_names;

CREATE TABLE agent_versions (
  -- Never used twice, so an export can resume from it.
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  account_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  version INTEGER NOT NULL,
  -- JSON: instructions, model, effort, maxTokens, tools. Never changed.
  settings TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  UNIQUE (account_id, agent_id, version),
  FOREIGN KEY (account_id, agent_id) REFERENCES agents (account_id, id) ON DELETE CASCADE
) STRICT;

CREATE TABLE prompts (
  -- Never used twice, so an export can resume from it.
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  account_id TEXT NOT NULL REFERENCES accounts,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  agent_id TEXT,
  user_id TEXT NOT NULL,
  metadata TEXT NOT NULL,
  -- The newest row of prompt_versions.
  version INTEGER NOT NULL,
  -- Versions up to here belonged to another prompt under this name, so name@vN does not reach them.
  name_floor INTEGER NOT NULL DEFAULT 0,
  -- Counts every change. It is the ETag, and an update is conditional on it.
  edits INTEGER NOT NULL DEFAULT 1,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  UNIQUE (account_id, id),
  UNIQUE (account_id, name, user_id),
  FOREIGN KEY (account_id, agent_id) REFERENCES agents (account_id, id) ON DELETE CASCADE
) STRICT;

CREATE TABLE prompt_versions (
  account_id TEXT NOT NULL,
  prompt_id TEXT NOT NULL,
  version INTEGER NOT NULL,
  -- SHA-256 of the definition. The fingerprint is its first eight digits.
  hash TEXT NOT NULL,
  -- JSON, like the next two. None is ever changed.
  variables TEXT NOT NULL,
  definition TEXT NOT NULL,
  -- A copy of the text of included prompts, so that editing or deleting them cannot change this version.
  included TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  PRIMARY KEY (account_id, prompt_id, version),
  FOREIGN KEY (account_id, prompt_id) REFERENCES prompts (account_id, id) ON DELETE CASCADE
) STRICT;

CREATE TABLE labels (
  account_id TEXT NOT NULL,
  prompt_id TEXT NOT NULL,
  name TEXT NOT NULL,
  version INTEGER NOT NULL,
  canary_version INTEGER,
  canary_percent REAL,
  -- A JSON list of variables that callers may send although the version lacks them.
  ignore_variables TEXT NOT NULL DEFAULT '[]',
  -- A JSON list of the versions that the label pointed at before, newest last.
  earlier TEXT NOT NULL DEFAULT '[]',
  -- The ETag: the revision of the account at the last change, so that a label made again never repeats one.
  edits INTEGER NOT NULL DEFAULT 0,
  updated_at INTEGER NOT NULL,
  PRIMARY KEY (account_id, prompt_id, name),
  FOREIGN KEY (account_id, prompt_id) REFERENCES prompts (account_id, id) ON DELETE CASCADE
) STRICT;

CREATE TABLE former_names (
  -- A name that is used again continues its numbering, so that an old reference never means new text.
  account_id TEXT NOT NULL,
  name TEXT NOT NULL,
  last_version INTEGER NOT NULL,
  -- Who had the name last, and its floor then: that prompt may take the name back as it was.
  prompt_id TEXT NOT NULL,
  name_floor INTEGER NOT NULL,
  -- Whose name it was. Empty for the account.
  user_id TEXT NOT NULL DEFAULT '',
  PRIMARY KEY (account_id, name, user_id)
) STRICT, WITHOUT ROWID;

INSERT INTO agent_versions SELECT rowid, * FROM old_agent_versions;
INSERT INTO prompts SELECT rowid, * FROM old_prompts;
INSERT INTO prompt_versions SELECT * FROM old_prompt_versions ORDER BY account_id, prompt_id, version;
INSERT INTO labels SELECT * FROM old_labels;

-- A name that only one prompt ever had goes to the owner of that prompt. Any other stays with the account.
INSERT INTO former_names SELECT f.*, iif(f.name_floor > 0, '', coalesce(
  (SELECT user_id FROM prompts WHERE account_id = f.account_id AND id = f.prompt_id),
  (SELECT max(user_id) FROM audit WHERE account_id = f.account_id AND subject_id = f.prompt_id),
  ''))
FROM old_former_names f;

DROP TABLE old_former_names;
DROP TABLE old_labels;
DROP TABLE old_prompt_versions;
DROP TABLE old_prompts;
DROP TABLE old_agent_versions;

CREATE INDEX agent_versions_by_age ON agent_versions (account_id);
CREATE INDEX agent_versions_by_agent ON agent_versions (account_id, agent_id);
CREATE INDEX prompts_by_age ON prompts (account_id);
CREATE INDEX prompt_versions_by_prompt ON prompt_versions (account_id, prompt_id);

CREATE TRIGGER remember_deleted_name AFTER DELETE ON prompts
BEGIN
  INSERT INTO former_names (account_id, name, last_version, prompt_id, name_floor, user_id)
  VALUES (OLD.account_id, OLD.name, OLD.version, OLD.id, OLD.name_floor, OLD.user_id)
  ON CONFLICT DO UPDATE SET last_version = max(last_version, OLD.version), prompt_id = OLD.id, name_floor = OLD.name_floor;
END;

CREATE TRIGGER remember_changed_name AFTER UPDATE OF name ON prompts WHEN NEW.name <> OLD.name
BEGIN
  INSERT INTO former_names (account_id, name, last_version, prompt_id, name_floor, user_id)
  VALUES (OLD.account_id, OLD.name, OLD.version, OLD.id, OLD.name_floor, OLD.user_id)
  ON CONFLICT DO UPDATE SET last_version = max(last_version, OLD.version), prompt_id = OLD.id, name_floor = OLD.name_floor;
END;
