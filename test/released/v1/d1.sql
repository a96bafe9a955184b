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
INSERT INTO accounts VALUES ('ten_0000000000000000', 'Default', NULL, 1, 0, NULL, NULL, 1798906383000);
INSERT INTO accounts VALUES ('ten_GqnLRafyjmvgPd16', 'Acme', '<!-- YCL1SVXRb8r0LwaMahQD1P -->', 20, 1, NULL, NULL, 1798906383877);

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
INSERT INTO keys VALUES ('key_zKrqitFpwwVLxxQZ', 'ten_GqnLRafyjmvgPd16', '869daeea7faf0b4c8c6e989be7ba554e7234b338bb75360d23765fdc5ff6a0eb', '9DXH', 'Owner', '["run","read","write"]', NULL, NULL, 1798906383903, NULL);
INSERT INTO keys VALUES ('key_Xrqfth9ier5Qv1cB', 'ten_GqnLRafyjmvgPd16', '4ac1f365a1f26f89228168378c5a5ab95e5eea8fa24c9f9275f3c45e8e25a98e', 'N7oW', 'Limited', '["run"]', 15000000, NULL, 1798906383920, NULL);
INSERT INTO keys VALUES ('key_VSRzelze9JDmQ826', 'ten_GqnLRafyjmvgPd16', '483a316690b391e47d8c7024709b73d1931255550f4e578d3d9621a58fd7ae9e', 'lwe6', 'Revoked', '["run"]', NULL, NULL, 1798906383934, 1798906383947);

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
INSERT INTO agents VALUES ('ten_0000000000000000', 'ag_0000000000000001', 'Default', 1, 'active', '', '{}', 1, 1, 1798906383000, 1798906383000);
INSERT INTO agents VALUES ('ten_GqnLRafyjmvgPd16', 'ag_IkWtnICpgecrlvMq', 'Default', 1, 'active', '', '{}', 1, 1, 1798906383878, 1798906383878);
INSERT INTO agents VALUES ('ten_GqnLRafyjmvgPd16', 'ag_gXvOMFRMUauOnjuL', 'Support', 0, 'active', '', '{}', 2, 2, 1798906385700, 1798906385736);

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
INSERT INTO agent_versions VALUES ('ten_0000000000000000', 'ag_0000000000000001', 1, '{"instructions":""}', 1798906383000);
INSERT INTO agent_versions VALUES ('ten_GqnLRafyjmvgPd16', 'ag_IkWtnICpgecrlvMq', 1, '{"instructions":"","model":"claude-sonnet-5-6"}', 1798906383878);
INSERT INTO agent_versions VALUES ('ten_GqnLRafyjmvgPd16', 'ag_gXvOMFRMUauOnjuL', 1, '{"instructions":"You help customers.","model":"claude-sonnet-5-6"}', 1798906385700);
INSERT INTO agent_versions VALUES ('ten_GqnLRafyjmvgPd16', 'ag_gXvOMFRMUauOnjuL', 2, '{"instructions":"You help customers.","model":"claude-sonnet-5-6","tools":[{"inputSchema":{"properties":{"7":{"type":"boolean"},"city":{"type":"string"}},"type":"object"},"name":"weather"}]}', 1798906385736);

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
INSERT INTO prompts VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_HWi6JRWZCYxJ2mm0', 'revenue', NULL, '', '{}', 1, 0, 1, 1798906385373, 1798906385373);
INSERT INTO prompts VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_qgSUlhuPItYPVL3V', 'summary', NULL, '', '{}', 3, 0, 3, 1798906385399, 1798906385485);
INSERT INTO prompts VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_vHzYjKQGhgERNpc4', 'tone', NULL, '', '{}', 1, 0, 1, 1798906385420, 1798906385420);
INSERT INTO prompts VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_XF9eE4F2RJAj1p7R', 'notes', NULL, 'ada', '{"team":"docs"}', 1, 0, 1, 1798906385640, 1798906385640);
INSERT INTO prompts VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_Ox7yXTWDzTAquvGw', 'handbook', NULL, '', '{}', 1, 0, 1, 1798906385672, 1798906385672);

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
INSERT INTO prompt_versions VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_HWi6JRWZCYxJ2mm0', 1, 'c0e2af22cfef5538a859c8e8fc2acfcd88aeb185e3ee4e2f3f1f819bc5bf4761', '["company"]', '{"output":{"schema":{"additionalProperties":false,"properties":{"2025":{"type":"integer"},"2026":{"type":"integer"},"company":{"type":"string"}},"required":["company","2026","2025"],"type":"object"},"type":"object"},"syntax":"jinja","system":"You record a company''s revenue for each year.","template":"Record the revenue of {{ company }}.","tools":[{"description":"Finds a figure in the accounts.","inputSchema":{"properties":{"2":{"type":"boolean"},"10":{"type":"boolean"},"company":{"type":"string"}},"required":["company"],"type":"object"},"name":"look_up"}]}', '[]', 1798906385373);
INSERT INTO prompt_versions VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_qgSUlhuPItYPVL3V', 1, '55cd2a3d4f528a8b42cee325d8e4b520bc49f8571dbd5ed4a2176280d872a981', '["topic"]', '{"syntax":"jinja","system":"You write release notes.","template":"Summarize {{ topic }}."}', '[]', 1798906385399);
INSERT INTO prompt_versions VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_vHzYjKQGhgERNpc4', 1, 'afdadc73e5972289039003427bcc95af6d420b242dc40f3ae9bc364bed74c531', '[]', '{"syntax":"jinja","system":"Write plainly, and leave out praise."}', '[]', 1798906385420);
INSERT INTO prompt_versions VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_qgSUlhuPItYPVL3V', 2, '7aaa98ca5d9a542c9a30bfbd10eff515cb895afadf80068c89e59ba9422636b1', '["audience","topic"]', '{"constant":["audience"],"examples":[{"input":"A faster search.","output":"Search is faster."}],"includes":["tone@v1+afdadc73"],"syntax":"jinja","system":"You write release notes for {{ audience | default(\"everyone\") }}.","template":"Summarize this.\n{{ topic }}","untrusted":["topic"]}', '[{"ref":"tone@v1+afdadc73","system":"Write plainly, and leave out praise."}]', 1798906385441);
INSERT INTO prompt_versions VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_qgSUlhuPItYPVL3V', 3, '3ab3ae9be099d621208f038bb47694dbca18cf75676b20d144ef81d390938c7c', '["topic"]', '{"template":"Sum up {{ topic }} in a line."}', '[]', 1798906385485);
INSERT INTO prompt_versions VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_XF9eE4F2RJAj1p7R', 1, '4482f73252fe68b1bfcf0dedfc228754195c485511b62d997a07ee0c4246fe63', '["text"]', '{"template":"Tidy {{ text }}."}', '[]', 1798906385640);
INSERT INTO prompt_versions VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_Ox7yXTWDzTAquvGw', 1, 'b29f867a14f560b4c1211259d9a12c14cd90c286b2e4c50f13df51a4247d69f1', '["ask"]', '{"system":"Rule 1: answer from the handbook, and be brief.\nRule 2: answer from the handbook, and be brief.\nRule 3: answer from the handbook, and be brief.\nRule 4: answer from the handbook, and be brief.\nRule 5: answer from the handbook, and be brief.\nRule 6: answer from the handbook, and be brief.\nRule 7: answer from the handbook, and be brief.\nRule 8: answer from the handbook, and be brief.\nRule 9: answer from the handbook, and be brief.\nRule 10: answer from the handbook, and be brief.\nRule 11: answer from the handbook, and be brief.\nRule 12: answer from the handbook, and be brief.\nRule 13: answer from the handbook, and be brief.\nRule 14: answer from the handbook, and be brief.\nRule 15: answer from the handbook, and be brief.\nRule 16: answer from the handbook, and be brief.\nRule 17: answer from the handbook, and be brief.\nRule 18: answer from the handbook, and be brief.\nRule 19: answer from the handbook, and be brief.\nRule 20: answer from the handbook, and be brief.\nRule 21: answer from the handbook, and be brief.\nRule 22: answer from the handbook, and be brief.\nRule 23: answer from the handbook, and be brief.\nRule 24: answer from the handbook, and be brief.\nRule 25: answer from the handbook, and be brief.\nRule 26: answer from the handbook, and be brief.\nRule 27: answer from the handbook, and be brief.\nRule 28: answer from the handbook, and be brief.\nRule 29: answer from the handbook, and be brief.\nRule 30: answer from the handbook, and be brief.\nRule 31: answer from the handbook, and be brief.\nRule 32: answer from the handbook, and be brief.\nRule 33: answer from the handbook, and be brief.\nRule 34: answer from the handbook, and be brief.\nRule 35: answer from the handbook, and be brief.\nRule 36: answer from the handbook, and be brief.\nRule 37: answer from the handbook, and be brief.\nRule 38: answer from the handbook, and be brief.\nRule 39: answer from the handbook, and be brief.\nRule 40: answer from the handbook, and be brief.\nRule 41: answer from the handbook, and be brief.\nRule 42: answer from the handbook, and be brief.\nRule 43: answer from the handbook, and be brief.\nRule 44: answer from the handbook, and be brief.\nRule 45: answer from the handbook, and be brief.\nRule 46: answer from the handbook, and be brief.\nRule 47: answer from the handbook, and be brief.\nRule 48: answer from the handbook, and be brief.\nRule 49: answer from the handbook, and be brief.\nRule 50: answer from the handbook, and be brief.\nRule 51: answer from the handbook, and be brief.\nRule 52: answer from the handbook, and be brief.\nRule 53: answer from the handbook, and be brief.\nRule 54: answer from the handbook, and be brief.\nRule 55: answer from the handbook, and be brief.\nRule 56: answer from the handbook, and be brief.\nRule 57: answer from the handbook, and be brief.\nRule 58: answer from the handbook, and be brief.\nRule 59: answer from the handbook, and be brief.\nRule 60: answer from the handbook, and be brief.","template":"{{ ask }}"}', '[]', 1798906385672);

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
INSERT INTO former_names VALUES ('ten_GqnLRafyjmvgPd16', 'retired', 1, 'prompt_WjA0NWrxRge8Xeak', 0);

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
INSERT INTO labels VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_qgSUlhuPItYPVL3V', 'production', 2, 3, 50, '[]', '[1]', 12, 1798906385557);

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
INSERT INTO audit VALUES (1, 'ten_GqnLRafyjmvgPd16', 'admin', NULL, 'account.create', 'ten_GqnLRafyjmvgPd16', '{"name":"Acme"}', 1798906383878);
INSERT INTO audit VALUES (2, 'ten_GqnLRafyjmvgPd16', 'admin', NULL, 'key.create', 'key_zKrqitFpwwVLxxQZ', '{"name":"Owner","scopes":["run","read","write"]}', 1798906383903);
INSERT INTO audit VALUES (3, 'ten_GqnLRafyjmvgPd16', 'admin', NULL, 'key.create', 'key_Xrqfth9ier5Qv1cB', '{"name":"Limited","scopes":["run"]}', 1798906383920);
INSERT INTO audit VALUES (4, 'ten_GqnLRafyjmvgPd16', 'admin', NULL, 'key.create', 'key_VSRzelze9JDmQ826', '{"name":"Revoked","scopes":["run"]}', 1798906383934);
INSERT INTO audit VALUES (5, 'ten_GqnLRafyjmvgPd16', 'admin', NULL, 'key.revoke', 'key_VSRzelze9JDmQ826', '{"name":"Revoked"}', 1798906383947);
INSERT INTO audit VALUES (6, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'prompt.create', 'prompt_HWi6JRWZCYxJ2mm0', '{"name":"revenue","version":1,"fingerprint":"c0e2af22"}', 1798906385373);
INSERT INTO audit VALUES (7, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'prompt.create', 'prompt_qgSUlhuPItYPVL3V', '{"name":"summary","version":1,"fingerprint":"55cd2a3d"}', 1798906385399);
INSERT INTO audit VALUES (8, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'prompt.create', 'prompt_vHzYjKQGhgERNpc4', '{"name":"tone","version":1,"fingerprint":"afdadc73"}', 1798906385420);
INSERT INTO audit VALUES (9, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'prompt.update', 'prompt_qgSUlhuPItYPVL3V', '{"name":"summary","version":2,"fingerprint":"7aaa98ca","live":true}', 1798906385441);
INSERT INTO audit VALUES (10, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'prompt.update', 'prompt_qgSUlhuPItYPVL3V', '{"name":"summary","version":3,"fingerprint":"3ab3ae9b","live":true}', 1798906385485);
INSERT INTO audit VALUES (11, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'label.move', 'prompt_qgSUlhuPItYPVL3V', '{"name":"summary","label":"production","from":null,"to":{"version":1,"canary":null,"ignoreVariables":[]},"forced":false}', 1798906385526);
INSERT INTO audit VALUES (12, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'label.move', 'prompt_qgSUlhuPItYPVL3V', '{"name":"summary","label":"production","from":{"version":1,"canary":null,"ignoreVariables":[]},"to":{"version":2,"canary":{"version":3,"percent":50},"ignoreVariables":[]},"forced":false}', 1798906385557);
INSERT INTO audit VALUES (13, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'prompt.create', 'prompt_WjA0NWrxRge8Xeak', '{"name":"retired","version":1,"fingerprint":"fbc31c67"}', 1798906385586);
INSERT INTO audit VALUES (14, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'prompt.delete', 'prompt_WjA0NWrxRge8Xeak', '{"name":"retired"}', 1798906385616);
INSERT INTO audit VALUES (15, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ada', 'prompt.create', 'prompt_XF9eE4F2RJAj1p7R', '{"name":"notes","version":1,"fingerprint":"4482f732"}', 1798906385640);
INSERT INTO audit VALUES (16, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'prompt.create', 'prompt_Ox7yXTWDzTAquvGw', '{"name":"handbook","version":1,"fingerprint":"b29f867a"}', 1798906385672);
INSERT INTO audit VALUES (17, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'agent.create', 'ag_gXvOMFRMUauOnjuL', '{"name":"Support"}', 1798906385700);
INSERT INTO audit VALUES (18, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'agent.update', 'ag_gXvOMFRMUauOnjuL', '{"name":"Support","status":"active","version":2}', 1798906385736);
INSERT INTO audit VALUES (19, 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', NULL, 'account.update', 'ten_GqnLRafyjmvgPd16', '{"fields":["keepText"]}', 1798906391083);

CREATE TABLE runs (
  -- One row for each call. There are no foreign keys: a run outlives its agent, prompt and key.
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  account_id TEXT NOT NULL,
  key_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  agent_version INTEGER NOT NULL,
  prompt_id TEXT,
  prompt_version INTEGER,
  prompt_ref TEXT,
  label TEXT,
  session_id TEXT,
  user_id TEXT NOT NULL,
  model TEXT NOT NULL,
  status TEXT NOT NULL,
  cache_outcome TEXT,
  cache_cause TEXT,
  started_at INTEGER NOT NULL,
  duration_ms INTEGER NOT NULL,
  input_tokens INTEGER NOT NULL,
  cache_read_tokens INTEGER NOT NULL,
  cache_write_5m_tokens INTEGER NOT NULL,
  cache_write_1h_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  -- Money is in billionths of a dollar, and NULL when the model has no prices.
  cost_nano INTEGER,
  saved_nano INTEGER,
  lost_nano INTEGER,
  attempts INTEGER NOT NULL,
  trimmed_tokens INTEGER NOT NULL,
  grounding_ratio REAL,
  -- JSON: what no query filters or adds up.
  detail TEXT NOT NULL,
  -- JSON {input, output}, only for an account that keeps text.
  text TEXT
) STRICT;
INSERT INTO runs VALUES (1, 'turn_cHVBb9oxfZdZt1kC', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906385768, 104, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":82,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (2, 'turn_tp0AxVZLRPuCUpIa', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906385891, 28, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":12,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (3, 'turn_Seo5N1aan1m1bdru', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906385933, 29, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":16,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (4, 'turn_27y2WvpCH1LNXpXl', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906385974, 29, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":14,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (5, 'turn_gBgIS9dmMjat7Suu', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386013, 49, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":27,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (6, 'turn_sVpEkHpZiit370ki', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386069, 31, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":20,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (7, 'turn_IUTQikjbUbOT7tPK', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386111, 71, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":13,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (8, 'turn_iTXRP9Px5wbmwzMh', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386260, 49, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":41,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (9, 'turn_JC05KhNlR7Z8IfN5', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386315, 24, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":10,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (10, 'turn_hGR9WifRAairjc8U', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386352, 26, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":12,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (11, 'turn_11kwkFMvGD7NlwWZ', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386389, 27, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":19,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (12, 'turn_VQNaiXcsIsrV8mU5', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386423, 13, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":5,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (13, 'turn_DoPOJ3cwPqEg316T', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386442, 28, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":13,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (14, 'turn_fulch4Xv3fiSPAHo', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386503, 15, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":7,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (15, 'turn_DzpNT77NPqbWefsC', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386529, 23, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":15,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (16, 'turn_IQHMHUybpzo9Hyph', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386562, 15, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":6,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (17, 'turn_MekrigKkmssItsAH', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386594, 26, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":11,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (18, 'turn_xbr5YnkMPkyRjpYx', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386634, 17, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":9,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (19, 'turn_QMsdjJiSNXs5OEKb', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386666, 33, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":5,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (20, 'turn_rp8kXzxXkH9e2LvR', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'revenue@v1+c0e2af22', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906386712, 26, 671, 0, 0, 0, 63, 1972000, 0, 0, 2, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"f74551c6c6b21da2","usageComplete":true,"firstTokenMs":13,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 229.","block":"system","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["company"],"outputFields":["[\"2025\"]","[\"2026\"]","company"],"metadata":{}}', NULL);
INSERT INTO runs VALUES (21, 'turn_R5xEY1RD6NWKoaKY', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_Ox7yXTWDzTAquvGw', 1, 'handbook@v1+b29f867a', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'first_use', 1798906386748, 13, 14, 0, 1178, 0, 34, 3313000, -589000, 2827200, 1, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"9f04d5168bc67300","usageComplete":true,"firstTokenMs":13,"cache":{"markers":[{"block":1,"name":"system","ttl":"5m","reason":"No history yet, so it is assumed that this prefix is sent again."}],"outcome":"miss","cause":"first_use","reason":"First use: no recent call is known to have sent this prefix.","block":"system","lostTokens":1178,"lostUsd":0.0028272},"pinned":false,"variables":["ask"],"outputFields":[],"metadata":{}}', NULL);
INSERT INTO runs VALUES (22, 'turn_Ij1SyNTGJnoXTA5o', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_Ox7yXTWDzTAquvGw', 1, 'handbook@v1+b29f867a', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'hit', NULL, 1798906387776, 14, 14, 1178, 0, 0, 34, 485800, 2238200, 0, 1, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"9f04d5168bc67300","usageComplete":true,"firstTokenMs":13,"cache":{"markers":[{"block":1,"name":"system","ttl":"5m","reason":"Reads the entry that an earlier call left, which also renews it."}],"outcome":"hit","cause":null,"reason":"Read 1178 tokens from the cache.","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["ask"],"outputFields":[],"metadata":{}}', NULL);
INSERT INTO runs VALUES (23, 'turn_qJtymJjjeWjm95bv', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_Ox7yXTWDzTAquvGw', 1, 'handbook@v1+b29f867a', NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'hit', NULL, 1798906388819, 11, 14, 1178, 0, 0, 34, 485800, 2238200, 0, 1, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"9f04d5168bc67300","usageComplete":true,"firstTokenMs":10,"cache":{"markers":[{"block":1,"name":"system","ttl":"5m","reason":"Reads the entry that an earlier call left, which also renews it."}],"outcome":"hit","cause":null,"reason":"Read 1178 tokens from the cache.","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["ask"],"outputFields":[],"metadata":{}}', NULL);
INSERT INTO runs VALUES (24, 'turn_cDnPhen2CwHnEXbq', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_qgSUlhuPItYPVL3V', 3, 'summary@v3+3ab3ae9b', 'production', NULL, 'ada', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906389862, 4, 45, 0, 0, 0, 34, 430000, 0, 0, 1, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"78cf66cd3df7a0ad","usageComplete":true,"firstTokenMs":4,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 30.","block":"tag","lostTokens":0,"lostUsd":0},"pinned":false,"variables":["topic"],"outputFields":[],"metadata":{"ticket":7}}', NULL);
INSERT INTO runs VALUES (25, 'turn_FHmuOyuLxvCje1H9', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, NULL, NULL, NULL, NULL, NULL, '', 'claude-sonnet-5-6', 'failed', NULL, NULL, 1798906389878, 7, 0, 0, 0, 0, 0, 0, 0, NULL, 0, 0, NULL, '{"errorCode":"provider_rejected","stopReason":null,"simulated":true,"prefixSignature":"78cf66cd3df7a0ad","usageComplete":true,"firstTokenMs":null,"cache":null,"pinned":false,"variables":[],"outputFields":[],"metadata":{}}', NULL);
INSERT INTO runs VALUES (26, 'turn_2zyRTlP9xjdLtpUm', 'ten_GqnLRafyjmvgPd16', 'key_Xrqfth9ier5Qv1cB', 'ag_IkWtnICpgecrlvMq', 1, NULL, NULL, NULL, NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906389898, 7, 41, 0, 0, 0, 1000, 10082000, 0, 0, 1, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"78cf66cd3df7a0ad","usageComplete":true,"firstTokenMs":6,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 30.","block":"tag","lostTokens":0,"lostUsd":0},"pinned":false,"variables":[],"outputFields":[],"metadata":{}}', NULL);
INSERT INTO runs VALUES (27, 'turn_MlhjWvPjiuZpICCQ', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_qgSUlhuPItYPVL3V', 1, 'summary@v1+55cd2a3d', NULL, 'ss_MWXifNPVPkgzSrsj', '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906389919, 13, 169, 0, 0, 0, 54, 878000, 0, 0, 1, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"0bc8121c8fc38573","usageComplete":true,"firstTokenMs":8,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 118.","block":"trust","lostTokens":0,"lostUsd":0},"pinned":true,"variables":["topic"],"outputFields":[],"metadata":{}}', NULL);
INSERT INTO runs VALUES (28, 'turn_yFyPw93OYCsu5e8z', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_qgSUlhuPItYPVL3V', 1, 'summary@v1+55cd2a3d', NULL, 'ss_MWXifNPVPkgzSrsj', '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'first_use', 1798906389951, 10, 3, 0, 1617, 0, 32, 4368500, -808500, 0, 1, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"0bc8121c8fc38573","usageComplete":true,"firstTokenMs":7,"cache":{"markers":[{"block":7,"name":"question","ttl":"5m","reason":"No history yet, so it is assumed that the chat goes on."}],"outcome":"miss","cause":"first_use","reason":"First use: no recent call is known to have sent this prefix.","block":"history","lostTokens":0,"lostUsd":0},"pinned":true,"laterTurn":"own","variables":[],"outputFields":[],"metadata":{}}', NULL);
INSERT INTO runs VALUES (29, 'turn_f8pblnX1ryymg4iu', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, NULL, NULL, NULL, NULL, 'ss_1DVip63zop29NZ0Q', 'ada', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906389969, 9, 123, 0, 0, 0, 33, 576000, 0, 0, 1, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"12f0a214a5327110","usageComplete":true,"firstTokenMs":5,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 110.","block":"trust","lostTokens":0,"lostUsd":0},"pinned":false,"variables":[],"outputFields":[],"metadata":{}}', NULL);
INSERT INTO runs VALUES (30, 'turn_GmScLZw2luCOFYrB', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, NULL, NULL, NULL, NULL, 'ss_1DVip63zop29NZ0Q', 'ada', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906391023, 9, 151, 0, 0, 0, 31, 612000, 0, 0, 1, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"12f0a214a5327110","usageComplete":true,"firstTokenMs":6,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 117.","block":"history","lostTokens":0,"lostUsd":0},"pinned":false,"laterTurn":"own","variables":[],"outputFields":[],"metadata":{}}', NULL);
INSERT INTO runs VALUES (31, 'turn_ugLOyv09NyrgRUoX', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, NULL, NULL, NULL, NULL, 'ss_a8306xiyshtnubzr', '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906391044, 8, 120, 0, 0, 0, 29, 530000, 0, 0, 1, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"12f0a214a5327110","usageComplete":true,"firstTokenMs":5,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 110.","block":"trust","lostTokens":0,"lostUsd":0},"pinned":false,"variables":[],"outputFields":[],"metadata":{}}', NULL);
INSERT INTO runs VALUES (32, 'turn_OZ5hf1qcINJAV6fz', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_gXvOMFRMUauOnjuL', 2, NULL, NULL, NULL, NULL, 'ss_1a0FySEipuVwJCsM', '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906391064, 11, 185, 0, 0, 0, 57, 940000, 0, 0, 1, 0, NULL, '{"errorCode":null,"stopReason":"tool_use","simulated":true,"prefixSignature":"fa1288959027bb9e","usageComplete":true,"firstTokenMs":null,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 168.","block":"trust","lostTokens":0,"lostUsd":0},"pinned":false,"variables":[],"outputFields":[],"metadata":{}}', NULL);
INSERT INTO runs VALUES (33, 'turn_E944DCgPskbSkfIl', 'ten_GqnLRafyjmvgPd16', 'key_zKrqitFpwwVLxxQZ', 'ag_IkWtnICpgecrlvMq', 1, NULL, NULL, NULL, NULL, NULL, '', 'claude-sonnet-5-6', 'succeeded', 'miss', 'under_minimum', 1798906391096, 8, 42, 0, 0, 0, 32, 404000, 0, 0, 1, 0, NULL, '{"errorCode":null,"stopReason":"end_turn","simulated":true,"prefixSignature":"78cf66cd3df7a0ad","usageComplete":true,"firstTokenMs":8,"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 30.","block":"tag","lostTokens":0,"lostUsd":0},"pinned":false,"variables":[],"outputFields":[],"metadata":{}}', '{"input":"Keep these words.","output":"This is a simulated answer to: Keep these words.","truncated":false}');

CREATE TABLE usage_daily (
  -- A run is added up at the grain 'account', and again at 'user' and 'session' if it has one.
  -- `subject` is that user or session. A grain too coarse to name one holds '*' in its column.
  account_id TEXT NOT NULL,
  grain TEXT NOT NULL,
  subject TEXT NOT NULL,
  day TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  agent_version INTEGER NOT NULL,
  -- From here to cache_release, '' and 0 stand for none, because NULLs never conflict.
  prompt_id TEXT NOT NULL,
  prompt_version INTEGER NOT NULL,
  model TEXT NOT NULL,
  user_id TEXT NOT NULL,
  session_id TEXT NOT NULL,
  cache_cause TEXT NOT NULL,
  cache_release TEXT NOT NULL,
  prompt_ref TEXT,
  first_at INTEGER NOT NULL,
  last_at INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  failed INTEGER NOT NULL,
  cancelled INTEGER NOT NULL,
  unpriced INTEGER NOT NULL,
  duration_ms INTEGER NOT NULL,
  -- Input, cached or not, and output.
  tokens INTEGER NOT NULL,
  cache_read_tokens INTEGER NOT NULL,
  cache_write_5m_tokens INTEGER NOT NULL,
  cache_write_1h_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  cost_nano INTEGER NOT NULL,
  saved_nano INTEGER NOT NULL,
  lost_nano INTEGER NOT NULL,
  attempted_runs INTEGER NOT NULL,
  attempts INTEGER NOT NULL,
  trimmed_runs INTEGER NOT NULL,
  trimmed_tokens INTEGER NOT NULL,
  grounded_runs INTEGER NOT NULL,
  grounding_sum REAL NOT NULL
) STRICT;
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'account', '', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_HWi6JRWZCYxJ2mm0', 1, 'claude-sonnet-5-6', '', '', 'under_minimum', '', 'revenue@v1+c0e2af22', 1798906385768, 1798906386712, 20, 0, 0, 0, 663, 14680, 0, 0, 0, 1260, 39440000, 0, 0, 20, 40, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'account', '', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_Ox7yXTWDzTAquvGw', 1, 'claude-sonnet-5-6', '', '', 'first_use', '', 'handbook@v1+b29f867a', 1798906386748, 1798906386748, 1, 0, 0, 0, 13, 1226, 0, 1178, 0, 34, 3313000, -589000, 2827200, 1, 1, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'account', '', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_Ox7yXTWDzTAquvGw', 1, 'claude-sonnet-5-6', '', '', '', '', 'handbook@v1+b29f867a', 1798906387776, 1798906388819, 2, 0, 0, 0, 25, 2452, 2356, 0, 0, 68, 971600, 4476400, 0, 2, 2, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'account', '', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_qgSUlhuPItYPVL3V', 3, 'claude-sonnet-5-6', '*', '', 'under_minimum', '', 'summary@v3+3ab3ae9b', 1798906389862, 1798906389862, 1, 0, 0, 0, 4, 79, 0, 0, 0, 34, 430000, 0, 0, 1, 1, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'user', 'ada', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_qgSUlhuPItYPVL3V', 3, 'claude-sonnet-5-6', 'ada', '', 'under_minimum', '', 'summary@v3+3ab3ae9b', 1798906389862, 1798906389862, 1, 0, 0, 0, 4, 79, 0, 0, 0, 34, 430000, 0, 0, 1, 1, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'account', '', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, '', 0, 'claude-sonnet-5-6', '', '', '', '', NULL, 1798906389878, 1798906389878, 1, 1, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'account', '', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, '', 0, 'claude-sonnet-5-6', '', '', 'under_minimum', '', NULL, 1798906389898, 1798906391096, 2, 0, 0, 0, 15, 1115, 0, 0, 0, 1032, 10486000, 0, 0, 2, 2, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'account', '', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_qgSUlhuPItYPVL3V', 1, 'claude-sonnet-5-6', '', '*', 'under_minimum', '', 'summary@v1+55cd2a3d', 1798906389919, 1798906389919, 1, 0, 0, 0, 13, 223, 0, 0, 0, 54, 878000, 0, 0, 1, 1, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'session', 'ss_MWXifNPVPkgzSrsj', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_qgSUlhuPItYPVL3V', 1, 'claude-sonnet-5-6', '', 'ss_MWXifNPVPkgzSrsj', 'under_minimum', '', 'summary@v1+55cd2a3d', 1798906389919, 1798906389919, 1, 0, 0, 0, 13, 223, 0, 0, 0, 54, 878000, 0, 0, 1, 1, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'account', '', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_qgSUlhuPItYPVL3V', 1, 'claude-sonnet-5-6', '', '*', 'first_use', '', 'summary@v1+55cd2a3d', 1798906389951, 1798906389951, 1, 0, 0, 0, 10, 1652, 0, 1617, 0, 32, 4368500, -808500, 0, 1, 1, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'session', 'ss_MWXifNPVPkgzSrsj', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, 'prompt_qgSUlhuPItYPVL3V', 1, 'claude-sonnet-5-6', '', 'ss_MWXifNPVPkgzSrsj', 'first_use', '', 'summary@v1+55cd2a3d', 1798906389951, 1798906389951, 1, 0, 0, 0, 10, 1652, 0, 1617, 0, 32, 4368500, -808500, 0, 1, 1, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'account', '', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, '', 0, 'claude-sonnet-5-6', '*', '*', 'under_minimum', '', NULL, 1798906389969, 1798906391023, 2, 0, 0, 0, 18, 338, 0, 0, 0, 64, 1188000, 0, 0, 2, 2, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'user', 'ada', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, '', 0, 'claude-sonnet-5-6', 'ada', '*', 'under_minimum', '', NULL, 1798906389969, 1798906391023, 2, 0, 0, 0, 18, 338, 0, 0, 0, 64, 1188000, 0, 0, 2, 2, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'session', 'ss_1DVip63zop29NZ0Q', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, '', 0, 'claude-sonnet-5-6', 'ada', 'ss_1DVip63zop29NZ0Q', 'under_minimum', '', NULL, 1798906389969, 1798906391023, 2, 0, 0, 0, 18, 338, 0, 0, 0, 64, 1188000, 0, 0, 2, 2, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'account', '', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, '', 0, 'claude-sonnet-5-6', '', '*', 'under_minimum', '', NULL, 1798906391044, 1798906391044, 1, 0, 0, 0, 8, 149, 0, 0, 0, 29, 530000, 0, 0, 1, 1, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'session', 'ss_a8306xiyshtnubzr', '2027-01-02', 'ag_IkWtnICpgecrlvMq', 1, '', 0, 'claude-sonnet-5-6', '', 'ss_a8306xiyshtnubzr', 'under_minimum', '', NULL, 1798906391044, 1798906391044, 1, 0, 0, 0, 8, 149, 0, 0, 0, 29, 530000, 0, 0, 1, 1, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'account', '', '2027-01-02', 'ag_gXvOMFRMUauOnjuL', 2, '', 0, 'claude-sonnet-5-6', '', '*', 'under_minimum', '', NULL, 1798906391064, 1798906391064, 1, 0, 0, 0, 11, 242, 0, 0, 0, 57, 940000, 0, 0, 1, 1, 0, 0, 0, 0);
INSERT INTO usage_daily VALUES ('ten_GqnLRafyjmvgPd16', 'session', 'ss_1a0FySEipuVwJCsM', '2027-01-02', 'ag_gXvOMFRMUauOnjuL', 2, '', 0, 'claude-sonnet-5-6', '', 'ss_1a0FySEipuVwJCsM', 'under_minimum', '', NULL, 1798906391064, 1798906391064, 1, 0, 0, 0, 11, 242, 0, 0, 0, 57, 940000, 0, 0, 1, 1, 0, 0, 0, 0);

CREATE TABLE key_spend (
  key_id TEXT NOT NULL,
  -- YYYY-MM in UTC, by when the run started.
  month TEXT NOT NULL,
  cost_nano INTEGER NOT NULL,
  PRIMARY KEY (key_id, month)
) STRICT, WITHOUT ROWID;
INSERT INTO key_spend VALUES ('key_Xrqfth9ier5Qv1cB', '2027-01', 10082000);
INSERT INTO key_spend VALUES ('key_zKrqitFpwwVLxxQZ', '2027-01', 52463100);

CREATE TABLE prompt_callers (
  -- Each distinct way in which a prompt was called with success: what a label move must not break.
  account_id TEXT NOT NULL,
  prompt_id TEXT NOT NULL,
  -- '' for a bare name while there was no production label.
  label TEXT NOT NULL,
  -- JSON lists of names.
  variables TEXT NOT NULL,
  output_fields TEXT NOT NULL,
  -- 'own' or 'other' for a chat turn that ran only the prompt's template, else ''.
  later_turn TEXT NOT NULL,
  -- To the minute.
  last_at INTEGER NOT NULL,
  UNIQUE (account_id, prompt_id, label, variables, output_fields, later_turn)
) STRICT;
INSERT INTO prompt_callers VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_HWi6JRWZCYxJ2mm0', '', '["company"]', '["[\"2025\"]","[\"2026\"]","company"]', '', 1798906385768);
INSERT INTO prompt_callers VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_Ox7yXTWDzTAquvGw', '', '["ask"]', '[]', '', 1798906386748);
INSERT INTO prompt_callers VALUES ('ten_GqnLRafyjmvgPd16', 'prompt_qgSUlhuPItYPVL3V', 'production', '["topic"]', '[]', '', 1798906389862);

CREATE TABLE alarm_watch (
  -- What has had traffic or has an open alarm. The sweep takes the longest unchecked first.
  account_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  prompt_id TEXT NOT NULL,
  checked_at INTEGER NOT NULL,
  PRIMARY KEY (account_id, agent_id, prompt_id)
) STRICT, WITHOUT ROWID;
INSERT INTO alarm_watch VALUES ('ten_GqnLRafyjmvgPd16', 'ag_IkWtnICpgecrlvMq', 'prompt_HWi6JRWZCYxJ2mm0', 1798906385768);
INSERT INTO alarm_watch VALUES ('ten_GqnLRafyjmvgPd16', 'ag_IkWtnICpgecrlvMq', 'prompt_Ox7yXTWDzTAquvGw', 1798906386748);
INSERT INTO alarm_watch VALUES ('ten_GqnLRafyjmvgPd16', 'ag_IkWtnICpgecrlvMq', 'prompt_qgSUlhuPItYPVL3V', 1798906389862);
INSERT INTO alarm_watch VALUES ('ten_GqnLRafyjmvgPd16', 'ag_IkWtnICpgecrlvMq', '', 1798906389878);
INSERT INTO alarm_watch VALUES ('ten_GqnLRafyjmvgPd16', 'ag_gXvOMFRMUauOnjuL', '', 1798906391064);

CREATE TABLE alarms (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  account_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  -- '' for calls that name no prompt.
  prompt_id TEXT NOT NULL,
  kind TEXT NOT NULL,
  agent_version INTEGER NOT NULL,
  prompt_version INTEGER NOT NULL,
  prompt_ref TEXT,
  message TEXT NOT NULL,
  value REAL NOT NULL,
  -- The limit that was passed, or the earlier figure that the value fell from.
  baseline REAL NOT NULL,
  samples INTEGER NOT NULL,
  raised_at INTEGER NOT NULL,
  resolved_at INTEGER,
  resolution TEXT
) STRICT;
INSERT INTO alarms VALUES (1, 'alarm_ip04nNtLuF66S44J', 'ten_GqnLRafyjmvgPd16', 'ag_IkWtnICpgecrlvMq', 'prompt_HWi6JRWZCYxJ2mm0', 'attempts_high', 1, 1, 'revenue@v1+c0e2af22', 'Calls to revenue@v1+c0e2af22 on version 1 of the agent take 2.00 attempts on average over 20 runs, above 1.5. Look for the rule or field that first answers break.', 2, 1.5, 20, 1798906390997, NULL, NULL);

CREATE TABLE alarm_deliveries (
  -- Webhook events, written in the same transaction as the change that they report.
  alarm_id TEXT NOT NULL,
  event TEXT NOT NULL,
  tries INTEGER NOT NULL DEFAULT 0,
  -- NULL once it is delivered or given up.
  due_at INTEGER,
  delivered_at INTEGER,
  last_error TEXT,
  PRIMARY KEY (alarm_id, event)
) STRICT;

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
INSERT INTO reuse VALUES ('ten_GqnLRafyjmvgPd16', 'ag_IkWtnICpgecrlvMq', 'prompt_Ox7yXTWDzTAquvGw', 3, 1798906388830, '{"at":1798906388819,"series":[["system",{"tallies":{"5m":{"new":[1,0],"soon":[1,0],"late":[0,0]},"1h":{"new":[0,0],"soon":[0,0],"late":[0,0]}},"pickedAt":0}]],"sightings":[["dc292ce4",0,0,"soon","5m","1h"]],"opening":{"promptRef":"handbook@v1+b29f867a","hash":"dc292ce4","digests":["9e66cf3b","0dde818d"]}}');
INSERT INTO reuse VALUES ('ten_GqnLRafyjmvgPd16', 'ag_IkWtnICpgecrlvMq', 'prompt_qgSUlhuPItYPVL3V', 1, 1798906390067, '{"at":1798906389951,"series":[["turn",{"tallies":{"5m":{"new":[0,0],"soon":[0,0],"late":[0,0]},"1h":{"new":[0,0],"soon":[0,0],"late":[0,0]}},"pickedAt":0}]],"sightings":[["139d2c8e",0,0,"soon","5m","1h"]],"opening":{"promptRef":"summary@v1+55cd2a3d","hash":"93fe8fe5","digests":["9e66cf3b","1bcd8362","6da30820"]}}');

CREATE TABLE sessions (
  pk INTEGER PRIMARY KEY,
  account_id TEXT NOT NULL,
  id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  user_id TEXT NOT NULL,
  metadata TEXT NOT NULL,
  -- These two set the session's prefix.
  agent_version INTEGER NOT NULL,
  prompt_id TEXT,
  message_count INTEGER NOT NULL DEFAULT 0,
  -- Counts regenerated messages too, so that a message's position is never used again.
  messages_written INTEGER NOT NULL DEFAULT 0,
  preview TEXT,
  -- The running turn's token, when it lapses by this database's clock, and the seq that the turn will take.
  lease TEXT,
  lease_until INTEGER NOT NULL DEFAULT 0,
  lease_seq INTEGER,
  -- The claim of the last message that was sent and never answered.
  unanswered TEXT,
  created_at INTEGER NOT NULL,
  -- In microseconds, and distinct among an agent's sessions, so that it can order and page their list.
  touched INTEGER NOT NULL,
  UNIQUE (account_id, id),
  FOREIGN KEY (account_id, agent_id) REFERENCES agents (account_id, id) ON DELETE CASCADE
) STRICT;
INSERT INTO sessions VALUES (1, 'ten_GqnLRafyjmvgPd16', 'ss_MWXifNPVPkgzSrsj', 'ag_IkWtnICpgecrlvMq', '', '{}', 1, 'prompt_qgSUlhuPItYPVL3V', 4, 4, 'This is a simulated answer to: And this picture?', NULL, 0, 2, NULL, 1798906389915, 1798906389959000);
INSERT INTO sessions VALUES (2, 'ten_GqnLRafyjmvgPd16', 'ss_1DVip63zop29NZ0Q', 'ag_IkWtnICpgecrlvMq', 'ada', '{}', 1, NULL, 4, 4, 'This is a simulated answer to: One more thing.', NULL, 0, 2, NULL, 1798906389967, 1798906391031000);
INSERT INTO sessions VALUES (3, 'ten_GqnLRafyjmvgPd16', 'ss_a8306xiyshtnubzr', 'ag_IkWtnICpgecrlvMq', '', '{}', 1, NULL, 2, 2, 'This is a simulated answer to: Hello.', NULL, 0, 1, NULL, 1798906391041, 1798906391051000);
INSERT INTO sessions VALUES (4, 'ten_GqnLRafyjmvgPd16', 'ss_1a0FySEipuVwJCsM', 'ag_gXvOMFRMUauOnjuL', '', '{}', 2, NULL, 2, 2, NULL, NULL, 0, 1, NULL, 1798906391062, 1798906391073000);

CREATE TABLE turns (
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  -- From 1, with no gaps.
  seq INTEGER NOT NULL,
  id TEXT NOT NULL,
  answer_id TEXT NOT NULL,
  body_id TEXT NOT NULL,
  -- The body that holds the prefix which this turn ran under.
  setup_id TEXT NOT NULL,
  -- Turns up to this seq were left out of this turn's request, and stay out of the next.
  cut INTEGER NOT NULL,
  -- Of its first message. The answer is its last.
  position INTEGER NOT NULL,
  messages INTEGER NOT NULL,
  tool_results INTEGER NOT NULL,
  images INTEGER NOT NULL,
  large_images INTEGER NOT NULL,
  PRIMARY KEY (session, seq)
) STRICT, WITHOUT ROWID;
INSERT INTO turns VALUES (1, 1, 'turn_MlhjWvPjiuZpICCQ', 'msg_BAxaFXZcKcu782Cu', 'turn_MlhjWvPjiuZpICCQ', 'turn_MlhjWvPjiuZpICCQ.setup', 0, 0, 2, 0, 0, 0);
INSERT INTO turns VALUES (1, 2, 'turn_yFyPw93OYCsu5e8z', 'msg_nC596znuYtL3XV0I', 'turn_yFyPw93OYCsu5e8z', 'turn_MlhjWvPjiuZpICCQ.setup', 0, 2, 2, 0, 1, 0);
INSERT INTO turns VALUES (2, 1, 'turn_f8pblnX1ryymg4iu', 'msg_deX7jXomAqvQ0IUq', 'turn_f8pblnX1ryymg4iu', 'turn_f8pblnX1ryymg4iu.setup', 0, 0, 2, 0, 0, 0);
INSERT INTO turns VALUES (2, 2, 'turn_GmScLZw2luCOFYrB', 'msg_jnDA5qgGuaoaliW9', 'turn_GmScLZw2luCOFYrB', 'turn_f8pblnX1ryymg4iu.setup', 0, 2, 2, 0, 0, 0);
INSERT INTO turns VALUES (3, 1, 'turn_ugLOyv09NyrgRUoX', 'msg_MmwGVx5KJCz9nlym', 'turn_ugLOyv09NyrgRUoX', 'turn_ugLOyv09NyrgRUoX.setup', 0, 0, 2, 0, 0, 0);
INSERT INTO turns VALUES (4, 1, 'turn_OZ5hf1qcINJAV6fz', 'msg_wZu87GLuuXEpb5eQ', 'turn_OZ5hf1qcINJAV6fz', 'turn_OZ5hf1qcINJAV6fz.setup', 0, 0, 2, 0, 0, 0);

CREATE TABLE turn_claims (
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  -- A message id, a tool call's id or an idempotency key, which a turn has used.
  claim TEXT NOT NULL,
  seq INTEGER NOT NULL,
  turn_id TEXT NOT NULL,
  -- A digest of the request, which tells a retry from a clash.
  input TEXT NOT NULL,
  PRIMARY KEY (session, claim)
) STRICT, WITHOUT ROWID;
INSERT INTO turn_claims VALUES (1, 'message:picture', 2, 'turn_yFyPw93OYCsu5e8z', '1801d25026747f0f');
INSERT INTO turn_claims VALUES (2, 'message:msg_VnYVPhGXH2spgLUa', 2, 'turn_GmScLZw2luCOFYrB', '95adc00a16ee70a7');
INSERT INTO turn_claims VALUES (2, 'message:msg_lTg0JrupsGd7tQvr', 1, 'turn_f8pblnX1ryymg4iu', 'ff5d0869b45bfbd6');
INSERT INTO turn_claims VALUES (3, 'key:first-hello', 1, 'turn_ugLOyv09NyrgRUoX', 'ecb055b1744c1ed4');
INSERT INTO turn_claims VALUES (3, 'message:msg_WAUrgf4RdxnQXouj', 1, 'turn_ugLOyv09NyrgRUoX', 'ecb055b1744c1ed4');
INSERT INTO turn_claims VALUES (4, 'message:msg_tPxomsIeY3o686TB', 1, 'turn_OZ5hf1qcINJAV6fz', '53ec381c2196a4f4');

CREATE TABLE bodies (
  -- Names a KV value, which is never changed: the JSON of a turn, or of a prefix.
  id TEXT PRIMARY KEY,
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  seq INTEGER NOT NULL,
  hash TEXT NOT NULL,
  bytes INTEGER NOT NULL,
  -- When it was last sent to KV. Null once it has been read back from there and its parts are gone.
  -- A time well ahead pauses the sweep's move, after KV has refused its writes.
  written_at INTEGER
) STRICT, WITHOUT ROWID;
INSERT INTO bodies VALUES ('turn_GmScLZw2luCOFYrB', 2, 2, '7e601b32046fd68b65e32821b373cd3744818be0434db5ef783793bd65549de2', 2256, 1798906391030);
INSERT INTO bodies VALUES ('turn_MlhjWvPjiuZpICCQ', 1, 1, '21de53dd5c370976cfab0cc0a5793259c9b880e563b80ed2aaa2a4aa0240298b', 2758, NULL);
INSERT INTO bodies VALUES ('turn_MlhjWvPjiuZpICCQ.setup', 1, 1, '030dcb973c44d81bb8709f5ef4725f5fac370450d61e899a7b3bdb8702846687', 278, NULL);
INSERT INTO bodies VALUES ('turn_OZ5hf1qcINJAV6fz', 4, 1, '54e1b94e74674d3d91ed08034c4e0eea5c232e82af871dd656ee0288016183d4', 2691, 1798906391072);
INSERT INTO bodies VALUES ('turn_OZ5hf1qcINJAV6fz.setup', 4, 1, 'c913b18c1e20984c0f8891066362800446c0326117fdacbbe20e476ce908131d', 348, 1798906391072);
INSERT INTO bodies VALUES ('turn_f8pblnX1ryymg4iu', 2, 1, 'a51adfa6b11166e4551dfcc57e0e99ac6b352512d704a194f971007d3d0a6f6a', 2154, NULL);
INSERT INTO bodies VALUES ('turn_f8pblnX1ryymg4iu.setup', 2, 1, 'aa663cac420f807f180d90d4f70a220de271300c75bc61d9557f9ae32f154053', 216, NULL);
INSERT INTO bodies VALUES ('turn_ugLOyv09NyrgRUoX', 3, 1, '68fa8d9d41d20047668c4fd2890e4cf9eeb055e8e2516da35ae409981613be38', 2114, 1798906391050);
INSERT INTO bodies VALUES ('turn_ugLOyv09NyrgRUoX.setup', 3, 1, 'aa663cac420f807f180d90d4f70a220de271300c75bc61d9557f9ae32f154053', 216, 1798906391050);
INSERT INTO bodies VALUES ('turn_yFyPw93OYCsu5e8z', 1, 2, 'c8ff7dda8a10ef9b5e6acc9b0e7802f67ecac2e5136e899531783543a81d51d4', 2848, NULL);

CREATE TABLE body_parts (
  body_id TEXT NOT NULL REFERENCES bodies ON DELETE CASCADE,
  part INTEGER NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY (body_id, part)
) STRICT;
INSERT INTO body_parts VALUES ('turn_GmScLZw2luCOFYrB', 0, '{"messages":[{"id":"msg_VnYVPhGXH2spgLUa","parts":[{"type":"text","text":"One more thing."}]}],"toolResults":[],"blocks":[{"kind":"history","name":"history","place":"user","content":{"type":"text","text":"One more thing."},"tokens":5,"digest":"015908eb4d0ed295"},{"kind":"history","name":"history","place":"assistant","content":{"type":"text","text":"This is a simulated answer to: One more thing."},"tokens":15,"digest":"228d67b16df4cb99"}],"tokenizer":"new","answer":{"result":{"id":"turn_GmScLZw2luCOFYrB","text":"This is a simulated answer to: One more thing.","warnings":[],"stopReason":"end_turn","model":"claude-sonnet-5-6","simulated":true,"promptRef":null,"prefixSignature":"12f0a214a5327110","budget":{"limit":934000,"used":139,"summary":"139/934000 tokens used, no trimming","lines":["tag: kept in full (30 tok)","trust: kept in full (80 tok)","history: kept in full (24 tok)","question: kept in full (5 tok)"],"sections":[{"name":"tag","status":"kept","originalTokens":30,"tokens":30},{"name":"trust","status":"kept","originalTokens":80,"tokens":80},{"name":"history","status":"kept","originalTokens":24,"tokens":24},{"name":"question","status":"kept","originalTokens":5,"tokens":5}]},"costUsd":0.000612,"usage":{"inputTokens":151,"cacheReadTokens":0,"cacheWrite5mTokens":0,"cacheWrite1hTokens":0,"outputTokens":31},"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 117.","block":"history","lostTokens":0,"lostUsd":0},"sessionId":"ss_1DVip63zop29NZ0Q","messageId":"msg_jnDA5qgGuaoaliW9","turnsLeftOut":0,"replayed":false},"blazingAgents":{"usage":{"tenantId":"ten_GqnLRafyjmvgPd16","agentId":"ag_IkWtnICpgecrlvMq","sessionId":"ss_1DVip63zop29NZ0Q","turnId":"turn_GmScLZw2luCOFYrB","userId":"ada","metadata":{},"commitId":"turn_GmScLZw2luCOFYrB","modelId":"claude-sonnet-5-6","status":"succeeded","errorMessage":null,"startedAt":"2027-01-02T16:13:11.023Z","completedAt":"2027-01-02T16:13:11.029Z","measurementComplete":true,"durationMs":6,"modelDurationMs":6,"inputTokens":151,"outputTokens":31,"reasoningTokens":null,"stepUsages":[{"stepNumber":0,"inputTokens":151,"outputTokens":31,"reasoningTokens":null}]}}}}');
INSERT INTO body_parts VALUES ('turn_ugLOyv09NyrgRUoX.setup', 0, '{"setup":{"model":"claude-sonnet-5-6","tools":[],"instructions":"","included":[],"system":{"head":"","rest":"","variables":[]},"examples":""},"origin":{"agentVersion":1,"promptId":null,"promptRef":null,"label":null}}');
INSERT INTO body_parts VALUES ('turn_ugLOyv09NyrgRUoX', 0, '{"messages":[{"id":"msg_WAUrgf4RdxnQXouj","parts":[{"type":"text","text":"Hello."}]}],"toolResults":[],"blocks":[{"kind":"history","name":"history","place":"user","content":{"type":"text","text":"Hello."},"tokens":4,"digest":"2d8bd7d9bb5f85ba"},{"kind":"history","name":"history","place":"assistant","content":{"type":"text","text":"This is a simulated answer to: Hello."},"tokens":13,"digest":"b14e3f3c3e87db51"}],"tokenizer":"new","answer":{"result":{"id":"turn_ugLOyv09NyrgRUoX","text":"This is a simulated answer to: Hello.","warnings":[],"stopReason":"end_turn","model":"claude-sonnet-5-6","simulated":true,"promptRef":null,"prefixSignature":"12f0a214a5327110","budget":{"limit":934000,"used":114,"summary":"114/934000 tokens used, no trimming","lines":["tag: kept in full (30 tok)","trust: kept in full (80 tok)","question: kept in full (4 tok)"],"sections":[{"name":"tag","status":"kept","originalTokens":30,"tokens":30},{"name":"trust","status":"kept","originalTokens":80,"tokens":80},{"name":"question","status":"kept","originalTokens":4,"tokens":4}]},"costUsd":0.00053,"usage":{"inputTokens":120,"cacheReadTokens":0,"cacheWrite5mTokens":0,"cacheWrite1hTokens":0,"outputTokens":29},"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 110.","block":"trust","lostTokens":0,"lostUsd":0},"sessionId":"ss_a8306xiyshtnubzr","messageId":"msg_MmwGVx5KJCz9nlym","turnsLeftOut":0,"replayed":false},"blazingAgents":{"usage":{"tenantId":"ten_GqnLRafyjmvgPd16","agentId":"ag_IkWtnICpgecrlvMq","sessionId":"ss_a8306xiyshtnubzr","turnId":"turn_ugLOyv09NyrgRUoX","userId":"","metadata":{},"commitId":"turn_ugLOyv09NyrgRUoX","modelId":"claude-sonnet-5-6","status":"succeeded","errorMessage":null,"startedAt":"2027-01-02T16:13:11.044Z","completedAt":"2027-01-02T16:13:11.049Z","measurementComplete":true,"durationMs":5,"modelDurationMs":5,"inputTokens":120,"outputTokens":29,"reasoningTokens":null,"stepUsages":[{"stepNumber":0,"inputTokens":120,"outputTokens":29,"reasoningTokens":null}]}}}}');
INSERT INTO body_parts VALUES ('turn_OZ5hf1qcINJAV6fz.setup', 0, '{"setup":{"model":"claude-sonnet-5-6","tools":[{"inputSchema":{"properties":{"7":{"type":"boolean"},"city":{"type":"string"}},"type":"object"},"name":"weather"}],"instructions":"You help customers.","included":[],"system":{"head":"","rest":"","variables":[]},"examples":""},"origin":{"agentVersion":2,"promptId":null,"promptRef":null,"label":null}}');
INSERT INTO body_parts VALUES ('turn_OZ5hf1qcINJAV6fz', 0, '{"messages":[{"id":"msg_tPxomsIeY3o686TB","parts":[{"type":"text","text":"Will it rain in Oslo?"}]}],"toolResults":[],"blocks":[{"kind":"history","name":"history","place":"user","content":{"type":"text","text":"Will it rain in Oslo?"},"tokens":10,"digest":"d85456a24ce05ce9"},{"kind":"history","name":"history","place":"assistant","content":{"type":"thinking","thinking":"","signature":"40.rYJvU7-ZmHnUm1L4KDdK5cRY0Xs..bqfa4_rshmoRWho4OBk43KwTKLc"},"tokens":80,"digest":"1bc1f2b698ae0e43"},{"kind":"history","name":"history","place":"assistant","content":{"type":"tool_use","id":"toolu_7dQr6Yp1S8E7lhMW7hxYnpT8","name":"weather","input":{"7":true,"city":"Oslo"}},"tokens":71,"digest":"27e0824ba6f483d9"}],"tokenizer":"new","answer":{"result":{"id":"turn_OZ5hf1qcINJAV6fz","text":"","toolCalls":[{"id":"toolu_7dQr6Yp1S8E7lhMW7hxYnpT8","name":"weather","input":{"7":true,"city":"Oslo"}}],"warnings":[],"stopReason":"tool_use","model":"claude-sonnet-5-6","simulated":true,"promptRef":null,"prefixSignature":"fa1288959027bb9e","budget":{"limit":934000,"used":178,"summary":"178/934000 tokens used, no trimming","lines":["tool:weather: kept in full (51 tok)","tag: kept in full (30 tok)","instructions: kept in full (7 tok)","trust: kept in full (80 tok)","question: kept in full (10 tok)"],"sections":[{"name":"tool:weather","status":"kept","originalTokens":51,"tokens":51},{"name":"tag","status":"kept","originalTokens":30,"tokens":30},{"name":"instructions","status":"kept","originalTokens":7,"tokens":7},{"name":"trust","status":"kept","originalTokens":80,"tokens":80},{"name":"question","status":"kept","originalTokens":10,"tokens":10}]},"costUsd":0.00094,"usage":{"inputTokens":185,"cacheReadTokens":0,"cacheWrite5mTokens":0,"cacheWrite1hTokens":0,"outputTokens":57},"cache":{"markers":[],"outcome":"miss","cause":"under_minimum","reason":"Under the model''s minimum: claude-sonnet-5-6 caches no prefix shorter than 512 tokens, and this one has about 168.","block":"trust","lostTokens":0,"lostUsd":0},"sessionId":"ss_1a0FySEipuVwJCsM","messageId":"msg_wZu87GLuuXEpb5eQ","turnsLeftOut":0,"replayed":false},"blazingAgents":{"usage":{"tenantId":"ten_GqnLRafyjmvgPd16","agentId":"ag_gXvOMFRMUauOnjuL","sessionId":"ss_1a0FySEipuVwJCsM","turnId":"turn_OZ5hf1qcINJAV6fz","userId":"","metadata":{},"commitId":"turn_OZ5hf1qcINJAV6fz","modelId":"claude-sonnet-5-6","status":"succeeded","errorMessage":null,"startedAt":"2027-01-02T16:13:11.064Z","completedAt":"2027-01-02T16:13:11.071Z","measurementComplete":true,"durationMs":7,"modelDurationMs":7,"inputTokens":185,"outputTokens":57,"reasoningTokens":null,"stepUsages":[{"stepNumber":0,"inputTokens":185,"outputTokens":57,"reasoningTokens":null}]}}}}');

CREATE TABLE tombstones (
  -- A deleted body that KV may still hold, or be about to.
  body_id TEXT PRIMARY KEY,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE deleted_sessions (
  -- Kept for a week, so that a repeated delete succeeds while an unknown id does not.
  account_id TEXT NOT NULL,
  id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  user_id TEXT NOT NULL,
  deleted_at INTEGER NOT NULL,
  PRIMARY KEY (account_id, id)
) STRICT, WITHOUT ROWID;

CREATE INDEX agents_by_age ON agents (account_id);
CREATE UNIQUE INDEX default_agents ON agents (account_id) WHERE is_default;
CREATE INDEX agent_versions_by_age ON agent_versions (account_id);
CREATE INDEX prompts_by_age ON prompts (account_id);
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
CREATE INDEX audit_by_account ON audit (account_id);
CREATE INDEX audit_by_subject ON audit (account_id, subject_id);
CREATE VIEW refusals AS
  -- A statement that matches no row does not abort its batch. An insert here does, and says why.
  SELECT NULL AS reason;
CREATE TRIGGER refuse INSTEAD OF INSERT ON refusals
BEGIN
  SELECT RAISE(ABORT, 'refused:' || NEW.reason);
END;
CREATE INDEX runs_by_time ON runs (account_id, started_at);
CREATE INDEX runs_by_agent ON runs (account_id, agent_id, started_at);
CREATE INDEX runs_by_prompt ON runs (account_id, prompt_id, started_at) WHERE prompt_id IS NOT NULL;
CREATE INDEX runs_by_session ON runs (account_id, session_id, started_at) WHERE session_id IS NOT NULL;
CREATE INDEX runs_by_user ON runs (account_id, user_id, started_at) WHERE user_id != '';
CREATE INDEX runs_by_status ON runs (account_id, status, started_at) WHERE status != 'succeeded';
CREATE UNIQUE INDEX usage_by_subject ON usage_daily (
  account_id, grain, subject, day, agent_id, prompt_id, agent_version, prompt_version, model,
  user_id, session_id, cache_cause, cache_release
);
CREATE INDEX usage_by_weight ON usage_daily (account_id, grain, day, agent_id, prompt_id, tokens)
  WHERE grain != 'account';
CREATE INDEX usage_by_owner ON usage_daily (account_id, user_id, day, agent_id, prompt_id, tokens)
  WHERE grain = 'session';
CREATE INDEX prompt_callers_by_label ON prompt_callers (account_id, prompt_id, label, last_at);
CREATE INDEX prompt_callers_by_time ON prompt_callers (last_at);
CREATE INDEX alarm_watch_by_time ON alarm_watch (checked_at);
CREATE INDEX alarms_by_account ON alarms (account_id);
CREATE UNIQUE INDEX alarms_open ON alarms (account_id, agent_id, prompt_id, kind, agent_version, prompt_version)
  WHERE resolved_at IS NULL;
CREATE INDEX alarm_deliveries_due ON alarm_deliveries (due_at) WHERE due_at IS NOT NULL;
CREATE TRIGGER alarms_raised AFTER INSERT ON alarms BEGIN
  INSERT INTO alarm_deliveries (alarm_id, event, due_at)
  SELECT new.id, 'alarm.raised', new.raised_at FROM accounts
  WHERE id = new.account_id AND webhook_url IS NOT NULL;
END;
CREATE TRIGGER alarms_resolved AFTER UPDATE OF resolved_at ON alarms BEGIN
  INSERT INTO alarm_deliveries (alarm_id, event, due_at)
  SELECT new.id, 'alarm.resolved', new.resolved_at FROM accounts
  WHERE id = new.account_id AND webhook_url IS NOT NULL;
END;
CREATE TRIGGER runs_roll_up AFTER INSERT ON runs BEGIN
  -- A replayed run is not inserted and so fires nothing: no total can count it twice.
  INSERT INTO usage_daily
  SELECT
    new.account_id, grain, subject, date(new.started_at / 1000, 'unixepoch'),
    new.agent_id, new.agent_version, coalesce(new.prompt_id, ''), coalesce(new.prompt_version, 0), new.model,
    iif(grain = 'account' AND new.user_id != '', '*', new.user_id),
    iif(new.session_id IS NULL, '', iif(grain = 'session', new.session_id, '*')),
    coalesce(new.cache_cause, ''),
    iif(new.cache_cause IS NULL, '', coalesce(new.detail ->> '$.cache.release', '')),
    new.prompt_ref, new.started_at, new.started_at,
    1, new.status = 'failed', new.status = 'cancelled', new.cost_nano IS NULL, new.duration_ms,
    new.input_tokens + new.cache_read_tokens + new.cache_write_5m_tokens + new.cache_write_1h_tokens
      + new.output_tokens,
    new.cache_read_tokens, new.cache_write_5m_tokens, new.cache_write_1h_tokens, new.output_tokens,
    coalesce(new.cost_nano, 0), coalesce(new.saved_nano, 0), coalesce(new.lost_nano, 0),
    new.attempts > 0, new.attempts, new.trimmed_tokens > 0, new.trimmed_tokens,
    new.grounding_ratio IS NOT NULL, coalesce(new.grounding_ratio, 0)
  FROM (
    SELECT 'account' AS grain, '' AS subject
    UNION ALL SELECT 'user', new.user_id WHERE new.user_id != ''
    UNION ALL SELECT 'session', new.session_id WHERE new.session_id IS NOT NULL
  )
  WHERE true
  ON CONFLICT DO UPDATE SET
    prompt_ref = excluded.prompt_ref,
    first_at = min(first_at, excluded.first_at),
    last_at = max(last_at, excluded.last_at),
    runs = runs + 1,
    failed = failed + excluded.failed,
    cancelled = cancelled + excluded.cancelled,
    unpriced = unpriced + excluded.unpriced,
    duration_ms = duration_ms + excluded.duration_ms,
    tokens = tokens + excluded.tokens,
    cache_read_tokens = cache_read_tokens + excluded.cache_read_tokens,
    cache_write_5m_tokens = cache_write_5m_tokens + excluded.cache_write_5m_tokens,
    cache_write_1h_tokens = cache_write_1h_tokens + excluded.cache_write_1h_tokens,
    output_tokens = output_tokens + excluded.output_tokens,
    cost_nano = cost_nano + excluded.cost_nano,
    saved_nano = saved_nano + excluded.saved_nano,
    lost_nano = lost_nano + excluded.lost_nano,
    attempted_runs = attempted_runs + excluded.attempted_runs,
    attempts = attempts + excluded.attempts,
    trimmed_runs = trimmed_runs + excluded.trimmed_runs,
    trimmed_tokens = trimmed_tokens + excluded.trimmed_tokens,
    grounded_runs = grounded_runs + excluded.grounded_runs,
    grounding_sum = grounding_sum + excluded.grounding_sum;

  INSERT INTO key_spend
  SELECT new.key_id, strftime('%Y-%m', new.started_at / 1000, 'unixepoch'),
    new.cost_nano + round(coalesce(new.detail ->> 'unreportedCostUsd', 0) * 1e9)
  WHERE new.cost_nano > 0
  ON CONFLICT DO UPDATE SET cost_nano = cost_nano + excluded.cost_nano;

  INSERT INTO prompt_callers
  SELECT new.account_id, new.prompt_id, coalesce(new.label, ''), new.detail -> 'variables',
    new.detail -> 'outputFields', coalesce(new.detail ->> 'laterTurn', ''), new.started_at
  WHERE new.prompt_id IS NOT NULL AND new.status = 'succeeded' AND new.detail ->> 'pinned' IS NOT 1
  ON CONFLICT DO UPDATE SET last_at = excluded.last_at WHERE excluded.last_at > last_at + 60000;

  INSERT INTO alarm_watch VALUES (new.account_id, new.agent_id, coalesce(new.prompt_id, ''), new.started_at)
  ON CONFLICT DO NOTHING;
END;
CREATE INDEX sessions_by_agent ON sessions (account_id, agent_id, touched);
CREATE INDEX sessions_by_user ON sessions (account_id, agent_id, user_id, touched);
CREATE INDEX sessions_by_age ON sessions (touched);
CREATE INDEX turns_by_position ON turns (session, position);
CREATE INDEX bodies_by_session ON bodies (session, seq);
CREATE INDEX bodies_unswept ON bodies (written_at) WHERE written_at IS NOT NULL;
CREATE INDEX tombstones_by_age ON tombstones (created_at);
CREATE TRIGGER bury AFTER DELETE ON bodies
BEGIN
  INSERT INTO tombstones VALUES (OLD.id, unixepoch() * 1000) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER forget_kept_text AFTER DELETE ON sessions
BEGIN
  UPDATE runs SET text = NULL WHERE account_id = OLD.account_id AND session_id = OLD.id AND text IS NOT NULL;
END;
CREATE TRIGGER forget_late_text AFTER INSERT ON runs WHEN NEW.session_id IS NOT NULL AND NEW.text IS NOT NULL
BEGIN
  -- A run that was queued or parked can arrive after its session has gone.
  UPDATE runs SET text = NULL WHERE seq = NEW.seq
    AND NOT EXISTS (SELECT 1 FROM sessions WHERE account_id = NEW.account_id AND id = NEW.session_id);
END;
CREATE INDEX deleted_sessions_by_age ON deleted_sessions (deleted_at);
