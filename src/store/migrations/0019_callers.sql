DROP TRIGGER runs_note_caller;

ALTER TABLE prompt_callers RENAME TO earlier_callers;

DROP INDEX prompt_callers_by_label;

DROP INDEX prompt_callers_by_time;

CREATE VIEW calls AS
  -- Each run that succeeded, with all that decides whether a change would break it.
  SELECT seq, account_id, agent_id, prompt_id, started_at,
    iif(detail ->> 'pinned', '@v' || prompt_version, coalesce(label, '')) AS label,
    json_object(
      'keyId', key_id,
      'agentId', agent_id,
      -- The reference less its "@vN" and its "+fingerprint".
      'name', substr(prompt_ref, 1, length(prompt_ref) - length('@v' || prompt_version) - 9),
      'variables', detail -> 'variables',
      'outputFields', detail -> 'outputFields',
      'laterTurn', detail ->> 'laterTurn',
      'messagesApi', detail -> 'messagesApi',
      'traits', detail -> 'traits'
    ) AS shape,
    -- The session holds the prompt's text, and the call does not name the prompt.
    detail ->> 'pinned' IS 1 AND detail ->> 'laterTurn' IS 'own' AND detail -> 'traits' IS NULL AS from_session
  FROM runs WHERE status = 'succeeded';

CREATE TABLE prompt_callers (
  -- Each distinct way in which a prompt was called with success: what a change must not break.
  account_id TEXT NOT NULL,
  prompt_id TEXT NOT NULL,
  -- '' for a bare name while there was no production label, and '@v3' for a call that named that version.
  label TEXT NOT NULL,
  -- JSON, as the view `calls` gives it.
  shape TEXT NOT NULL,
  -- To the minute.
  last_at INTEGER NOT NULL,
  UNIQUE (account_id, prompt_id, label, shape)
) STRICT;

CREATE INDEX prompt_callers_by_label ON prompt_callers (account_id, prompt_id, label, last_at);

CREATE INDEX prompt_callers_by_time ON prompt_callers (last_at);

INSERT INTO prompt_callers (account_id, prompt_id, label, shape, last_at)
SELECT account_id, prompt_id, label, shape, max(started_at) FROM calls
WHERE (account_id, prompt_id) IN (SELECT account_id, id FROM prompts) AND label IS NOT NULL AND NOT from_session
  AND started_at >= (SELECT max(last_at) FROM earlier_callers) - 30 * 86400000
  AND seq > (SELECT max(seq) FROM runs) - 100000
GROUP BY account_id, prompt_id, label, shape;

-- A caller whose runs are gone, or too far back to read here, is kept without its key and agent.
INSERT INTO prompt_callers (account_id, prompt_id, label, shape, last_at)
SELECT e.account_id, e.prompt_id, e.label,
  json_object('name', p.name, 'variables', json(e.variables), 'outputFields', json(e.output_fields),
    'laterTurn', nullif(e.later_turn, '')),
  e.last_at
FROM earlier_callers e JOIN prompts p ON p.account_id = e.account_id AND p.id = e.prompt_id
WHERE NOT EXISTS (SELECT 1 FROM prompt_callers c
  WHERE (c.account_id, c.prompt_id, c.label) = (e.account_id, e.prompt_id, e.label)
    AND c.shape -> 'variables' = e.variables AND c.shape -> 'outputFields' = e.output_fields
    AND coalesce(c.shape ->> 'laterTurn', '') = e.later_turn);

DROP TABLE earlier_callers;

CREATE TRIGGER runs_note_caller AFTER INSERT ON runs
WHEN new.prompt_id IS NOT NULL AND new.status = 'succeeded' BEGIN
  INSERT INTO prompt_callers (account_id, prompt_id, label, shape, last_at)
  SELECT account_id, prompt_id, label, shape, started_at FROM calls
  WHERE seq = new.seq AND label IS NOT NULL AND NOT from_session
  ON CONFLICT DO UPDATE SET last_at = excluded.last_at WHERE excluded.last_at > last_at + 60000;
END;
