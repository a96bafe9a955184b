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

CREATE INDEX runs_by_time ON runs (account_id, started_at);
CREATE INDEX runs_by_agent ON runs (account_id, agent_id, started_at);
CREATE INDEX runs_by_prompt ON runs (account_id, prompt_id, started_at) WHERE prompt_id IS NOT NULL;
CREATE INDEX runs_by_session ON runs (account_id, session_id, started_at) WHERE session_id IS NOT NULL;
CREATE INDEX runs_by_user ON runs (account_id, user_id, started_at) WHERE user_id != '';
CREATE INDEX runs_by_status ON runs (account_id, status, started_at) WHERE status != 'succeeded';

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

CREATE UNIQUE INDEX usage_by_subject ON usage_daily (
  account_id, grain, subject, day, agent_id, prompt_id, agent_version, prompt_version, model,
  user_id, session_id, cache_cause, cache_release
);
CREATE INDEX usage_by_weight ON usage_daily (account_id, grain, day, agent_id, prompt_id, tokens)
  WHERE grain != 'account';
CREATE INDEX usage_by_owner ON usage_daily (account_id, user_id, day, agent_id, prompt_id, tokens)
  WHERE grain = 'session';

CREATE TABLE key_spend (
  key_id TEXT NOT NULL,
  -- YYYY-MM in UTC, by when the run started.
  month TEXT NOT NULL,
  cost_nano INTEGER NOT NULL,
  PRIMARY KEY (key_id, month)
) STRICT, WITHOUT ROWID;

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

CREATE INDEX prompt_callers_by_label ON prompt_callers (account_id, prompt_id, label, last_at);
CREATE INDEX prompt_callers_by_time ON prompt_callers (last_at);

CREATE TABLE alarm_watch (
  -- What has had traffic or has an open alarm. The sweep takes the longest unchecked first.
  account_id TEXT NOT NULL,
  agent_id TEXT NOT NULL,
  prompt_id TEXT NOT NULL,
  checked_at INTEGER NOT NULL,
  PRIMARY KEY (account_id, agent_id, prompt_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX alarm_watch_by_time ON alarm_watch (checked_at);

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

CREATE INDEX alarms_by_account ON alarms (account_id);
CREATE UNIQUE INDEX alarms_open ON alarms (account_id, agent_id, prompt_id, kind, agent_version, prompt_version)
  WHERE resolved_at IS NULL;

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
