import type { D1Database } from "@cloudflare/workers-types";
import type { Latency } from "../../contract/usage.ts";
import { PreambleError } from "../../core/errors.ts";
import { DAY_MS } from "../../core/lib/days.ts";
import { type Conditions, conditions } from "../conditions.ts";
import { chooseIndex, FELL_BACK, METADATA_VALUE } from "./run-scan.ts";
import { SUMMED, type Sums } from "./totals.ts";
import type { UsageFilter } from "./usage-filter.ts";

// What the daily totals lack is read from the runs, since one more grain of totals would cost every call a write.

/** D1 runs one query at a time, so a longer read would keep calls waiting. */
const MAX_RUNS_READ = 200_000;

/** What one run adds to each sum, as in the trigger `runs_add_usage`. */
const SHARE: Record<keyof Sums, string> = {
  runs: "1",
  failed: "status IN ('failed', 'lost')",
  cancelled: "status = 'cancelled'",
  fallbacks: FELL_BACK,
  unpriced: "cost_nano IS NULL",
  duration_ms: "duration_ms",
  tokens: "input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens + output_tokens",
  cache_read_tokens: "cache_read_tokens",
  cache_write_5m_tokens: "cache_write_5m_tokens",
  cache_write_1h_tokens: "cache_write_1h_tokens",
  output_tokens: "output_tokens",
  cost_nano: "cost_nano",
  unreported_nano: "unreported_nano",
  saved_nano: "saved_nano",
  lost_nano: "lost_nano",
  attempted_runs: "attempts > 0",
  attempts: "attempts",
  trimmed_runs: "trimmed_tokens > 0",
  trimmed_tokens: "trimmed_tokens",
  grounded_runs: "grounding_ratio IS NOT NULL",
  grounding_sum: "grounding_ratio",
};

export function assertReadable(runs: number): void {
  if (runs <= MAX_RUNS_READ) return;
  const message = `This view reads every run, and ${runs} are over the limit of ${MAX_RUNS_READ}. Ask for fewer days, or for one agent or prompt.`;
  throw new PreambleError("invalid_request", message);
}

export function timesOf({ from, to }: UsageFilter): [first: number, end: number] {
  return [Date.parse(from), Date.parse(to) + DAY_MS];
}

/** The runs that pass a filter, under the column names of `usage_daily`. `byId` is for a join on their ids. */
export function runRows(filter: UsageFilter, { byId = false } = {}): Conditions {
  const [index, indexed] = chooseIndex(filter.accountId, filter);
  const [first, end] = timesOf(filter);
  const where = conditions({
    ...indexed,
    "started_at >= ?": first,
    "started_at < ?": end,
    "agent_id = ?": filter.agentId,
    "prompt_id = ?": filter.promptId,
    "prompt_version = ?": filter.promptVersion,
    "coalesce(session_id, '') = ?": filter.sessionId,
    "user_id = ?": filter.userId,
  });
  return {
    sql: `(SELECT id, date(started_at / 1000, 'unixepoch') AS day, agent_id, coalesce(prompt_id, '') AS prompt_id,
        coalesce(prompt_version, 0) AS prompt_version, model, user_id, coalesce(session_id, '') AS session_id,
        key_id, coalesce(${METADATA_VALUE}, '') AS metadata_value, status, detail ->> 'firstTokenMs' AS first_token_ms,
        ${SUMMED.map((column) => `coalesce(${SHARE[column]}, 0) AS ${column}`)}
      FROM runs ${byId ? "" : `INDEXED BY ${index}`} WHERE ${where.sql})`,
    values: [filter.metadataKey ?? "", ...where.values],
  };
}

/** The buckets that used the most tokens, and the number of runs in all buckets. */
export async function readHeaviest(db: D1Database, filter: UsageFilter, bucket: string, limit: number) {
  const rows = runRows(filter);
  const { results } = await db
    .prepare(
      `SELECT *, sum(runs) OVER () AS runs_read FROM (
         SELECT ${bucket} AS bucket, ${SUMMED.map((sum) => `sum(${sum}) AS ${sum}`)} FROM ${rows.sql} GROUP BY bucket)
       ORDER BY tokens DESC, bucket LIMIT ?`,
    )
    .bind(...rows.values, limit)
    .all<Sums & { bucket: string; runs_read: number }>();
  return { heaviest: results, runsRead: results[0]?.runs_read ?? 0 };
}

/** Percentiles of the succeeded runs in each of these buckets, by nearest rank. */
export async function readLatency(
  db: D1Database,
  filter: UsageFilter,
  bucket: string,
  buckets: string[],
): Promise<Map<string, Latency>> {
  const rows = runRows(filter);
  const percentiles = (column: string): string => `SELECT bucket, '${column}' AS figure,
      ${[50, 90, 99].map((percent) => `min(ms) FILTER (WHERE 100 * place >= ${percent} * total) AS p${percent}`)}
    FROM (SELECT bucket, ms, sum(runs) OVER (PARTITION BY bucket ORDER BY ms) AS place, sum(runs) OVER (PARTITION BY bucket) AS total
      FROM (SELECT bucket, ${column} AS ms, count(*) AS runs FROM timed WHERE ms IS NOT NULL GROUP BY bucket, ms))
    GROUP BY bucket`;
  const { results } = await db
    .prepare(
      `WITH timed AS MATERIALIZED (
         SELECT ${bucket} AS bucket, duration_ms AS durationMs, first_token_ms AS firstTokenMs FROM ${rows.sql}
         WHERE status = 'succeeded' AND bucket IN (SELECT value FROM json_each(?)))
       ${percentiles("durationMs")} UNION ALL ${percentiles("firstTokenMs")}`,
    )
    .bind(...rows.values, JSON.stringify(buckets))
    .all<{ bucket: string; figure: keyof Latency; p50: number; p90: number; p99: number }>();
  const latencies = new Map(
    buckets.map((name): [string, Latency] => [name, { durationMs: null, firstTokenMs: null }]),
  );
  for (const { bucket: name, figure, ...times } of results) {
    const latency = latencies.get(name);
    if (latency) latency[figure] = times;
  }
  return latencies;
}
