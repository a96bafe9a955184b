import type { D1Database } from "@cloudflare/workers-types";
import {
  ALARM_WINDOW_DAYS,
  alarmChanges,
  ERROR_WINDOW_RUNS,
  type OpenAlarm,
  type ReleaseDay,
} from "../../core/alarms.ts";
import { DAY_MS, dayOf } from "../../core/lib/days.ts";
import { newId } from "../../core/lib/ids.ts";
import { parseJson } from "../../core/lib/json-exact.ts";

const WATCHED_PER_SWEEP = 100;
/** A prompt leaves `alarm_watch` only after this long with no runs, so a run written mid-check is not missed. */
const QUIET_MS = 10 * 60_000;
/** When prompts must take turns, the sweep goes on until none has waited this long. */
const OVERDUE_MS = 10 * 60_000;

interface Watched {
  accountId: string;
  agentId: string;
  promptId: string;
  checkedAt: number;
  /** JSON lists of ReleaseDay, LatestRuns and OpenAlarm. */
  days: string;
  latest: string;
  open: string;
}

const RELEASE = "'agentVersion', agent_version, 'promptVersion', prompt_version";
const IS_WATCHED = "account_id = w.account_id AND agent_id = w.agent_id AND prompt_id = w.prompt_id";

/** A run that its caller cancelled, or that its key's limit refused, says nothing of the release. */
const COUNTS_FOR_RELEASE = `CASE status WHEN 'cancelled' THEN false
  WHEN 'failed' THEN coalesce(detail ->> 'errorCode', '') NOT IN ('spend_limit_reached', 'spend_limit_busy', 'cost_unbounded')
  ELSE true END`;

/** The newest runs that an index gives, of which other agents' or prompts' are then left out. */
const newestBy = (index: string, condition: string): string => `SELECT * FROM (
  SELECT agent_id, coalesce(prompt_id, '') AS prompt_id, agent_version, coalesce(prompt_version, 0) AS prompt_version,
    status, started_at, ${COUNTS_FOR_RELEASE} AS counts_for_release
  FROM runs INDEXED BY ${index} WHERE account_id = w.account_id AND ${condition}
  ORDER BY started_at DESC LIMIT ${5 * ERROR_WINDOW_RUNS})`;

const LATEST_RUNS = `SELECT * FROM (
    ${newestBy("runs_by_prompt", "prompt_id = w.prompt_id AND prompt_id IS NOT NULL")}
    UNION ALL ${newestBy("runs_by_agent", "agent_id = w.agent_id AND w.prompt_id = ''")})
  WHERE agent_id = w.agent_id AND prompt_id = w.prompt_id AND counts_for_release
  ORDER BY started_at DESC LIMIT ${ERROR_WINDOW_RUNS}`;

const READ = `SELECT account_id AS accountId, agent_id AS agentId, prompt_id AS promptId, checked_at AS checkedAt,
    (SELECT json_group_array(json(totals)) FROM (
      SELECT json_object(${RELEASE}, 'promptRef', max(prompt_ref), 'day', day,
        'firstAt', min(first_at), 'lastAt', max(last_at),
        'attemptedRuns', sum(attempted_runs), 'attempts', sum(attempts),
        'inputTokens', sum(tokens - output_tokens), 'cacheReadTokens', sum(cache_read_tokens),
        'groundedRuns', sum(grounded_runs), 'groundingSum', sum(grounding_sum)) AS totals
      FROM usage_daily INDEXED BY usage_by_subject
      WHERE ${IS_WATCHED} AND grain = 'account' AND subject = '' AND day IN (SELECT value FROM json_each(?1))
      GROUP BY day, agent_version, prompt_version)) AS days,
    (SELECT json_group_array(json(totals)) FROM (
      SELECT json_object(${RELEASE}, 'runs', count(*), 'failed', sum(status != 'succeeded')) AS totals
      FROM (${LATEST_RUNS}) GROUP BY agent_version, prompt_version)) AS latest,
    (SELECT json_group_array(
        json_object(${RELEASE}, 'promptRef', prompt_ref, 'id', id, 'kind', kind, 'baseline', baseline))
      FROM alarms INDEXED BY alarms_open WHERE ${IS_WATCHED} AND resolved_at IS NULL AND key_id IS NULL) AS open
  FROM alarm_watch AS w ORDER BY checked_at LIMIT ?2`;

// The index of open alarms makes this safe when two sweeps overlap.
const RAISE = `INSERT INTO alarms (id, account_id, agent_id, prompt_id, kind, agent_version, prompt_version,
    prompt_ref, message, value, baseline, samples, raised_at)
  SELECT value ->> 'id', value ->> 'accountId', value ->> 'agentId', value ->> 'promptId', value ->> 'kind',
    value ->> 'agentVersion', value ->> 'promptVersion', value ->> 'promptRef', value ->> 'message',
    value ->> 'value', value ->> 'baseline', value ->> 'samples', ?2
  FROM json_each(?1) WHERE true ON CONFLICT DO NOTHING`;

const RESOLVE = `UPDATE alarms SET resolved_at = ?2, resolution = change.value ->> 'resolution'
  FROM json_each(?1) AS change WHERE alarms.id = change.value ->> 'id' AND resolved_at IS NULL`;

const LISTED = `(account_id, agent_id, prompt_id) IN
  (SELECT value ->> 'accountId', value ->> 'agentId', value ->> 'promptId' FROM json_each(?1))`;

/** Raises and resolves alarms for the prompts that have waited longest, in two queries. True if more are overdue. */
export async function checkAlarms(db: D1Database, now: number): Promise<boolean> {
  const firstAt = now - (ALARM_WINDOW_DAYS - 1) * DAY_MS;
  const window = Array.from({ length: ALARM_WINDOW_DAYS }, (_, index) => dayOf(firstAt + index * DAY_MS));
  const { results } = await db.prepare(READ).bind(JSON.stringify(window), WATCHED_PER_SWEEP).all<Watched>();
  if (results.length === 0) return false;

  const checked = results.map(({ accountId, agentId, promptId, ...json }) => {
    const days: ReleaseDay[] = parseJson(json.days);
    const open: OpenAlarm[] = parseJson(json.open);
    const { raise, resolve } = alarmChanges(days, open, dayOf(firstAt), parseJson(json.latest));
    return {
      key: { accountId, agentId, promptId },
      raise: raise.map((alarm) => ({ ...alarm, id: newId("alarm"), accountId, agentId, promptId })),
      resolve,
      isQuiet: open.length + raise.length === 0 && days.every((day) => now - day.lastAt > QUIET_MS),
    };
  });
  const keysOf = (items: typeof checked): string => JSON.stringify(items.map((item) => item.key));
  await db.batch([
    db.prepare(RESOLVE).bind(JSON.stringify(checked.flatMap((item) => item.resolve)), now),
    db.prepare(RAISE).bind(JSON.stringify(checked.flatMap((item) => item.raise)), now),
    db
      .prepare(`DELETE FROM alarm_watch WHERE ${LISTED}`)
      .bind(keysOf(checked.filter((item) => item.isQuiet))),
    // `checked_at` matters only when prompts must take turns. Writing it every minute would use up a free plan.
    db
      .prepare(`UPDATE alarm_watch SET checked_at = ?2 WHERE ${LISTED}`)
      .bind(keysOf(checked.length < WATCHED_PER_SWEEP ? [] : checked), now),
  ]);
  return (results[WATCHED_PER_SWEEP - 1]?.checkedAt ?? now) < now - OVERDUE_MS;
}
