-- Counts the runs that a fallback model answered.

ALTER TABLE usage_daily ADD COLUMN fallbacks INTEGER NOT NULL DEFAULT 0;

DROP TRIGGER runs_add_usage;

CREATE TRIGGER runs_add_usage AFTER INSERT ON runs BEGIN
  -- A run that is written twice is inserted once, so no total counts it twice.
  INSERT INTO usage_daily (
    account_id, grain, subject, day, agent_id, agent_version, prompt_id, prompt_version, model, user_id, session_id,
    cache_cause, cache_release, prompt_ref, first_at, last_at, runs, failed, cancelled, unpriced, duration_ms,
    tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens, output_tokens,
    cost_nano, saved_nano, lost_nano, attempted_runs, attempts, trimmed_runs, trimmed_tokens, grounded_runs, grounding_sum,
    unreported_nano, fallbacks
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
    new.grounding_ratio IS NOT NULL, coalesce(new.grounding_ratio, 0), new.unreported_nano,
    new.detail ->> 'fallbackFrom' IS NOT NULL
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
    grounded_runs = grounded_runs + excluded.grounded_runs, grounding_sum = grounding_sum + excluded.grounding_sum,
    fallbacks = fallbacks + excluded.fallbacks;
END;
