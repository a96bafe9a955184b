import type { D1Database } from "@cloudflare/workers-types";
import type { ScoreTotals } from "../../contract/usage.ts";
import { type Conditions, conditions } from "../conditions.ts";
import type { UsageFilter } from "./usage-filter.ts";
import { runRows, timesOf } from "./usage-from-runs.ts";

/** A report shows the names with the most scores, so that an id sent as a name cannot make it huge. */
const NAMES_SHOWN = 50;

interface ScoreSum {
  bucket: string;
  name: string;
  count: number;
  mean: number;
}

function dailyRows(filter: UsageFilter): Conditions {
  const { sql, values } = conditions({
    "account_id = ?": filter.accountId,
    "day >= ?": filter.from,
    "day <= ?": filter.to,
    "agent_id = ?": filter.agentId,
    "prompt_id = ?": filter.promptId,
    "prompt_version = ?": filter.promptVersion,
  });
  return { sql: `(SELECT * FROM scores_daily WHERE ${sql})`, values };
}

/** Starts from the few runs of one user or session, or else from the scores, so that unscored runs are not read. */
function singleRows(filter: UsageFilter): Conditions {
  const columns = "run.*, name, 1 AS scored, value AS value_sum";
  if (filter.userId || filter.sessionId) {
    const { sql, values } = runRows(filter);
    return { sql: `(SELECT ${columns} FROM ${sql} AS run CROSS JOIN scores ON run_id = id)`, values };
  }
  const { sql, values } = runRows(filter, { byId: true });
  return {
    sql: `(SELECT ${columns} FROM scores INDEXED BY scores_by_time CROSS JOIN ${sql} AS run ON id = run_id
      WHERE account_id = ? AND started_at >= ? AND started_at < ?)`,
    values: [...values, filter.accountId, ...timesOf(filter)],
  };
}

function byName(sums: ScoreSum[]): ScoreTotals {
  // Replacing a score subtracts from a sum, which can leave it a rounding error out of range.
  return Object.fromEntries(
    sums.map(({ name, mean, count }) => [name, { mean: Math.min(1, Math.max(0, mean)), count }]),
  );
}

/** The scores of all runs that pass the filter, and of each bucket. `isDaily` if `scores_daily` has the bucket's column. */
export async function readScores(
  db: D1Database,
  filter: UsageFilter,
  { bucket, isDaily }: { bucket: string; isDaily: boolean },
  buckets: string[],
): Promise<{ totals: ScoreTotals; of(bucket: string): ScoreTotals }> {
  const sums = "name, sum(scored) AS count, sum(value_sum) / sum(scored) AS mean";
  const isOfAccount = filter.userId === undefined && filter.sessionId === undefined;
  const all = isOfAccount ? dailyRows(filter) : singleRows(filter);
  const { results: totals } = await db
    .prepare(`SELECT ${sums} FROM ${all.sql} GROUP BY name ORDER BY count DESC, name LIMIT ${NAMES_SHOWN}`)
    .bind(...all.values)
    .all<ScoreSum>();
  if (totals.length === 0) return { totals: {}, of: () => ({}) };

  const rows = isDaily ? all : singleRows(filter);
  const { results } = await db
    .prepare(
      `SELECT ${bucket} AS bucket, ${sums} FROM ${rows.sql}
       WHERE name IN (SELECT value FROM json_each(?)) AND bucket IN (SELECT value FROM json_each(?))
       GROUP BY bucket, name`,
    )
    .bind(...rows.values, JSON.stringify(totals.map(({ name }) => name)), JSON.stringify(buckets))
    .all<ScoreSum>();
  const byBucket = Map.groupBy(results, (sum) => sum.bucket);
  return { totals: byName(totals), of: (name) => byName(byBucket.get(name) ?? []) };
}
