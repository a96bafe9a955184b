-- Adds up the estimates for interrupted runs, tells apart the spend that went through a limit, and gives keys alarms.

-- 1 for a run whose key had a limit, and whose cost that key's Durable Object therefore knows.
ALTER TABLE runs ADD COLUMN reserved INTEGER;
ALTER TABLE runs ADD COLUMN unreported_nano INTEGER
  AS (CAST(round(coalesce(detail ->> 'unreportedCostUsd', 0) * 1e9) AS INTEGER));
-- The part of cost_nano that came from such runs.
ALTER TABLE key_spend ADD COLUMN settled_nano INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage_daily ADD COLUMN unreported_nano INTEGER NOT NULL DEFAULT 0;

-- Earlier estimates, from the runs that are still kept. Only a run that did not succeed could have one.
UPDATE usage_daily AS u SET unreported_nano = r.nano
FROM (
  SELECT account_id, grain.value AS grain,
    CASE grain.value WHEN 'account' THEN '' WHEN 'user' THEN user_id ELSE session_id END AS subject,
    date(started_at / 1000, 'unixepoch') AS day, agent_id, coalesce(prompt_id, '') AS prompt_id, agent_version,
    coalesce(prompt_version, 0) AS prompt_version, model,
    iif(grain.value = 'account' AND user_id != '', '*', user_id) AS user_id,
    iif(session_id IS NULL, '', iif(grain.value = 'session', session_id, '*')) AS session_id,
    coalesce(cache_cause, '') AS cache_cause,
    iif(cache_cause IS NULL, '', coalesce(detail ->> '$.cache.release', '')) AS cache_release,
    sum(unreported_nano) AS nano
  FROM runs INDEXED BY runs_by_status CROSS JOIN json_each('["account", "user", "session"]') AS grain
  WHERE status != 'succeeded' AND unreported_nano > 0
  GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
) AS r
WHERE (u.account_id, u.grain, u.subject, u.day, u.agent_id, u.prompt_id, u.agent_version, u.prompt_version, u.model,
    u.user_id, u.session_id, u.cache_cause, u.cache_release)
  = (r.account_id, r.grain, r.subject, r.day, r.agent_id, r.prompt_id, r.agent_version, r.prompt_version, r.model,
    r.user_id, r.session_id, r.cache_cause, r.cache_release);

DROP TRIGGER runs_add_usage;

CREATE TRIGGER runs_add_usage AFTER INSERT ON runs BEGIN
  -- A run that is written twice is inserted once, so no total counts it twice.
  INSERT INTO usage_daily (
    account_id, grain, subject, day, agent_id, agent_version, prompt_id, prompt_version, model, user_id, session_id,
    cache_cause, cache_release, prompt_ref, first_at, last_at, runs, failed, cancelled, unpriced, duration_ms,
    tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens, output_tokens,
    cost_nano, saved_nano, lost_nano, attempted_runs, attempts, trimmed_runs, trimmed_tokens, grounded_runs, grounding_sum,
    unreported_nano
  )
  SELECT
    new.account_id, grain, subject, date(new.started_at / 1000, 'unixepoch'),
    new.agent_id, new.agent_version, coalesce(new.prompt_id, ''), coalesce(new.prompt_version, 0), new.model,
    iif(grain = 'account' AND new.user_id != '', '*', new.user_id),
    iif(new.session_id IS NULL, '', iif(grain = 'session', new.session_id, '*')),
    coalesce(new.cache_cause, ''),
    iif(new.cache_cause IS NULL, '', coalesce(new.detail ->> '$.cache.release', '')),
    new.prompt_ref, new.started_at, new.started_at,
    1, new.status IN ('failed', 'lost'), new.status = 'cancelled', new.cost_nano IS NULL, new.duration_ms,
    new.input_tokens + new.cache_read_tokens + new.cache_write_5m_tokens + new.cache_write_1h_tokens
      + new.output_tokens,
    new.cache_read_tokens, new.cache_write_5m_tokens, new.cache_write_1h_tokens, new.output_tokens,
    coalesce(new.cost_nano, 0), coalesce(new.saved_nano, 0), coalesce(new.lost_nano, 0),
    new.attempts > 0, new.attempts, new.trimmed_tokens > 0, new.trimmed_tokens,
    new.grounding_ratio IS NOT NULL, coalesce(new.grounding_ratio, 0), new.unreported_nano
  FROM (
    SELECT 'account' AS grain, '' AS subject
    UNION ALL SELECT 'user', new.user_id WHERE new.user_id != ''
    UNION ALL SELECT 'session', new.session_id WHERE new.session_id IS NOT NULL
  )
  WHERE true
  ON CONFLICT DO UPDATE SET
    prompt_ref = excluded.prompt_ref, first_at = min(first_at, excluded.first_at), last_at = max(last_at, excluded.last_at),
    runs = runs + 1, failed = failed + excluded.failed, cancelled = cancelled + excluded.cancelled,
    unpriced = unpriced + excluded.unpriced, duration_ms = duration_ms + excluded.duration_ms,
    tokens = tokens + excluded.tokens, output_tokens = output_tokens + excluded.output_tokens,
    cache_read_tokens = cache_read_tokens + excluded.cache_read_tokens,
    cache_write_5m_tokens = cache_write_5m_tokens + excluded.cache_write_5m_tokens,
    cache_write_1h_tokens = cache_write_1h_tokens + excluded.cache_write_1h_tokens,
    cost_nano = cost_nano + excluded.cost_nano, unreported_nano = unreported_nano + excluded.unreported_nano,
    saved_nano = saved_nano + excluded.saved_nano, lost_nano = lost_nano + excluded.lost_nano,
    attempted_runs = attempted_runs + excluded.attempted_runs, attempts = attempts + excluded.attempts,
    trimmed_runs = trimmed_runs + excluded.trimmed_runs, trimmed_tokens = trimmed_tokens + excluded.trimmed_tokens,
    grounded_runs = grounded_runs + excluded.grounded_runs, grounding_sum = grounding_sum + excluded.grounding_sum;
END;

DROP TRIGGER runs_add_spend;

CREATE TRIGGER runs_add_spend AFTER INSERT ON runs WHEN new.cost_nano > 0 OR new.unreported_nano > 0 BEGIN
  INSERT INTO key_spend (key_id, month, cost_nano, settled_nano)
  SELECT new.key_id, strftime('%Y-%m', new.started_at / 1000, 'unixepoch'), nano, iif(new.reserved, nano, 0)
  FROM (SELECT coalesce(new.cost_nano, 0) + new.unreported_nano AS nano) WHERE true
  ON CONFLICT DO UPDATE SET cost_nano = cost_nano + excluded.cost_nano, settled_nano = settled_nano + excluded.settled_nano;
END;

-- NULL for an alarm about a release.
ALTER TABLE alarms ADD COLUMN key_id TEXT;

DROP INDEX alarms_open;
CREATE UNIQUE INDEX alarms_open ON alarms (account_id, agent_id, prompt_id, kind, agent_version, prompt_version)
  WHERE resolved_at IS NULL AND key_id IS NULL;
CREATE UNIQUE INDEX alarms_open_by_key ON alarms (key_id) WHERE resolved_at IS NULL AND key_id IS NOT NULL;
