-- Accounts, keys, agents and prompts. Times are milliseconds since the epoch.

CREATE TABLE accounts (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  -- Opens every prefix, because the provider's cache is shared across a workspace. Null for the default account.
  tag TEXT,
  -- Raised by every write to what isolates cache: keys, agents, prompts, labels and these settings.
  revision INTEGER NOT NULL DEFAULT 1,
  keep_text INTEGER NOT NULL DEFAULT 0,
  webhook_url TEXT,
  webhook_secret TEXT,
  created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE keys (
  id TEXT PRIMARY KEY,
  account_id TEXT NOT NULL REFERENCES accounts,
  -- SHA-256. A key is 238 random bits, so a slow hash would add nothing.
  hash TEXT NOT NULL UNIQUE,
  -- The key's last four characters, to tell keys apart.
  hint TEXT NOT NULL,
  name TEXT NOT NULL,
  -- A JSON list.
  scopes TEXT NOT NULL,
  monthly_limit_nano INTEGER,
  requests_per_minute INTEGER,
  created_at INTEGER NOT NULL,
  revoked_at INTEGER
) STRICT;

CREATE TABLE agents (
  account_id TEXT NOT NULL REFERENCES accounts,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  is_default INTEGER NOT NULL DEFAULT 0,
  status TEXT NOT NULL DEFAULT 'active',
  user_id TEXT NOT NULL DEFAULT '',
  metadata TEXT NOT NULL DEFAULT '{}',
  -- The newest row of agent_versions.
  version INTEGER NOT NULL DEFAULT 1,
  -- Counts every change. It is the ETag, and an update is conditional on it.
  edits INTEGER NOT NULL DEFAULT 1,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  UNIQUE (account_id, id)
) STRICT;

CREATE INDEX agents_by_age ON agents (account_id);

CREATE UNIQUE INDEX default_agents ON agents (account_id) WHERE is_default;

CREATE TABLE agent_versions (
  account_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  version INTEGER NOT NULL,
  -- JSON: instructions, model, effort, maxTokens, tools. Never changed.
  settings TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  PRIMARY KEY (account_id, agent_id, version),
  FOREIGN KEY (account_id, agent_id) REFERENCES agents (account_id, id) ON DELETE CASCADE
) STRICT;

CREATE INDEX agent_versions_by_age ON agent_versions (account_id);

CREATE TABLE prompts (
  account_id TEXT NOT NULL REFERENCES accounts,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  agent_id TEXT,
  user_id TEXT NOT NULL,
  metadata TEXT NOT NULL,
  -- The newest row of prompt_versions.
  version INTEGER NOT NULL,
  -- Versions up to here were another prompt's under this name, so name@vN does not reach them.
  name_floor INTEGER NOT NULL DEFAULT 0,
  -- Counts every change. It is the ETag, and an update is conditional on it.
  edits INTEGER NOT NULL DEFAULT 1,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  UNIQUE (account_id, id),
  UNIQUE (account_id, name),
  FOREIGN KEY (account_id, agent_id) REFERENCES agents (account_id, id) ON DELETE CASCADE
) STRICT;

CREATE INDEX prompts_by_age ON prompts (account_id);

CREATE TABLE prompt_versions (
  account_id TEXT NOT NULL,
  prompt_id TEXT NOT NULL,
  version INTEGER NOT NULL,
  -- SHA-256 of the definition. The fingerprint is its first eight digits.
  hash TEXT NOT NULL,
  -- JSON, like the next two. None is ever changed.
  variables TEXT NOT NULL,
  definition TEXT NOT NULL,
  -- A copy of the included prompts' text, so that editing or deleting them cannot change this version.
  included TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  PRIMARY KEY (account_id, prompt_id, version),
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
  PRIMARY KEY (account_id, name)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER remember_deleted_name AFTER DELETE ON prompts
BEGIN
  INSERT INTO former_names VALUES (OLD.account_id, OLD.name, OLD.version, OLD.id, OLD.name_floor)
  ON CONFLICT DO UPDATE SET last_version = max(last_version, OLD.version), prompt_id = OLD.id, name_floor = OLD.name_floor;
END;

CREATE TRIGGER remember_changed_name AFTER UPDATE OF name ON prompts WHEN NEW.name <> OLD.name
BEGIN
  INSERT INTO former_names VALUES (OLD.account_id, OLD.name, OLD.version, OLD.id, OLD.name_floor)
  ON CONFLICT DO UPDATE SET last_version = max(last_version, OLD.version), prompt_id = OLD.id, name_floor = OLD.name_floor;
END;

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
  -- The ETag: the account's revision at the last change, so that a label made again never repeats one.
  edits INTEGER NOT NULL DEFAULT 0,
  updated_at INTEGER NOT NULL,
  PRIMARY KEY (account_id, prompt_id, name),
  FOREIGN KEY (account_id, prompt_id) REFERENCES prompts (account_id, id) ON DELETE CASCADE
) STRICT;

CREATE TABLE audit (
  -- Written in the same batch as the change. It holds names and numbers, never prompt text.
  seq INTEGER PRIMARY KEY,
  account_id TEXT NOT NULL,
  key_id TEXT NOT NULL,
  user_id TEXT,
  action TEXT NOT NULL,
  subject_id TEXT NOT NULL,
  details TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;

CREATE INDEX audit_by_account ON audit (account_id);

CREATE INDEX audit_by_subject ON audit (account_id, subject_id);

CREATE VIEW refusals AS
  -- A statement that matches no row does not abort its batch. An insert here does, and says why.
  SELECT NULL AS reason;

CREATE TRIGGER refuse INSTEAD OF INSERT ON refusals
BEGIN
  SELECT RAISE(ABORT, 'refused:' || NEW.reason);
END;

INSERT INTO accounts (id, name, created_at) VALUES ('ten_0000000000000000', 'Default', unixepoch() * 1000);

INSERT INTO agents (account_id, id, name, is_default, created_at, updated_at)
VALUES ('ten_0000000000000000', 'ag_0000000000000001', 'Default', 1, unixepoch() * 1000, unixepoch() * 1000);

INSERT INTO agent_versions (account_id, agent_id, version, settings, created_at)
VALUES ('ten_0000000000000000', 'ag_0000000000000001', 1, '{"instructions":""}', unixepoch() * 1000);
