import type { D1Database } from "@cloudflare/workers-types";
import { z } from "zod";
import { lastMoment, METADATA_VALUE_LENGTH, type RunFilters } from "../../contract/runs.ts";
import { dayOf } from "../../core/lib/days.ts";
import { type Conditions, conditions, pair } from "../conditions.ts";

const END_OF_TIME = Date.UTC(9999, 11, 31);

const SCORE = "(SELECT value FROM scores WHERE run_id = id AND name = ?)";

/** A place in the list, as a start time and a `seq`. The list is in descending order of both. */
export const Position = z.tuple([z.int().min(0).max(END_OF_TIME), z.int()]);
export type Position = z.infer<typeof Position>;

/** SQL for the field of a run's metadata that `?` names, as text. A path could not name every key. */
export const METADATA_VALUE = `(SELECT substr(iif(type IN ('true', 'false'), type, CAST(value AS TEXT)), 1, ${METADATA_VALUE_LENGTH})
  FROM json_each(detail, '$.metadata') WHERE key = ?)`;

/** SQL for whether a fallback model answered a run. */
export const FELL_BACK = "(detail ->> 'fallbackFrom' IS NOT NULL)";

/** The most selective index for these filters, with the conditions that SQLite needs in order to use it. */
export function chooseIndex(accountId: string, filters: RunFilters): [index: string, Record<string, string>] {
  const { sessionId, userId, status, promptId, agentId } = filters;
  const account = { "account_id = ?": accountId };
  if (sessionId) return ["runs_by_session", { ...account, "session_id = ?": sessionId }];
  if (userId) return ["runs_by_user", { ...account, "user_id != '' AND user_id = ?": userId }];
  if (status && status !== "succeeded") {
    return ["runs_by_status", { ...account, "status != 'succeeded' AND status = ?": status }];
  }
  if (promptId) return ["runs_by_prompt", { ...account, "prompt_id = ?": promptId }];
  if (agentId) return ["runs_by_agent", { ...account, "agent_id = ?": agentId }];
  return ["runs_by_time", account];
}

/** `scan` reads one index from a position towards older runs. `matches` filters the runs that it reads. */
export function planScan(
  accountId: string,
  filters: RunFilters,
  [startedAt, seq]: Position,
): { scan: Conditions; matches: Conditions } {
  const [index, indexed] = chooseIndex(accountId, filters);
  const range = conditions({
    ...indexed,
    "started_at >= ?": filters.from === undefined ? undefined : Date.parse(filters.from),
    "started_at <= ?": startedAt,
  });
  return {
    scan: {
      sql: `runs INDEXED BY ${index} WHERE ${range.sql} AND (started_at < ? OR seq < ?)
        ORDER BY started_at DESC, seq DESC`,
      values: [...range.values, startedAt, seq],
    },
    matches: conditions({
      "agent_id = ?": filters.agentId,
      "prompt_id = ?": filters.promptId,
      "prompt_version = ?": filters.promptVersion,
      "label = ?": filters.label,
      "coalesce(session_id, '') = ?": filters.sessionId,
      "user_id = ?": filters.userId,
      "key_id = ?": filters.keyId,
      "model = ?": filters.model,
      [`${FELL_BACK} = ?`]: filters.fallback === undefined ? undefined : Number(filters.fallback),
      "detail ->> '$.metadata.batch.id' = ?": filters.batchId,
      "status = ?": filters.status,
      "cache_outcome = ?": filters.cacheOutcome,
      "cache_cause = ?": filters.cacheCause,
      "grounding_ratio >= ?": filters.minGrounding,
      "grounding_ratio <= ?": filters.maxGrounding,
      [`${SCORE} >= ?`]: pair(filters.score, filters.minScore ?? 0),
      [`${SCORE} <= ?`]: pair(filters.score, filters.maxScore),
      [`coalesce(${METADATA_VALUE}, '') = ?`]: pair(filters.metadataKey, filters.metadataValue),
    }),
  };
}

/**
 * Where a page starts, or undefined when nothing is left. The daily totals know when a version, a
 * model or a cause last ran, so the scan skips straight there and needs no index for them.
 */
export async function latestStart(
  db: D1Database,
  accountId: string,
  filters: RunFilters,
  after?: Position,
): Promise<Position | undefined> {
  const end = filters.to ? Math.min(lastMoment(filters.to), END_OF_TIME) : END_OF_TIME;
  const start: Position = after ?? [end, Number.MAX_SAFE_INTEGER];
  if (!filters.promptVersion && !filters.model && !filters.cacheCause) return start;
  const where = conditions({
    "account_id = ?": accountId,
    "day <= ?": dayOf(start[0]),
    "day >= (SELECT date(min(started_at) / 1000, 'unixepoch') FROM runs WHERE account_id = ?)": accountId,
    "first_at <= ?": start[0],
    "agent_id = ?": filters.agentId,
    "prompt_id = ?": filters.promptId,
    "prompt_version = ?": filters.promptVersion,
    "model = ?": filters.model,
    "cache_cause = ?": filters.cacheCause,
  });
  const lastAt = await db
    .prepare(
      `SELECT max(last_at) AS lastAt FROM usage_daily INDEXED BY usage_by_subject
       WHERE grain = 'account' AND subject = '' AND ${where.sql} GROUP BY day ORDER BY day DESC LIMIT 1`,
    )
    .bind(...where.values)
    .first<number>("lastAt");
  if (lastAt === null) return undefined;
  return lastAt < start[0] ? [lastAt, Number.MAX_SAFE_INTEGER] : start;
}
