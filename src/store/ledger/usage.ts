import type { D1Database } from "@cloudflare/workers-types";
import { type UsageBucket, type UsageGroup, UsageReport, type UsageTotals } from "../../contract/usage.ts";
import type { Conditions } from "./conditions.ts";
import { heaviest } from "./ranking.ts";
import { type UsageFilter, usageRows } from "./usage-filter.ts";

/** Null when every run is unpriced, and so unknown; zero when there are no runs. */
const usd = (column: string): string =>
  `iif(sum(unpriced) = sum(runs), NULL, coalesce(sum(${column}), 0) / 1e9)`;

const MEASURES: Record<keyof UsageTotals, string> = {
  requestCount: "total(runs)",
  failedCount: "total(failed)",
  cancelledCount: "total(cancelled)",
  durationMs: "total(duration_ms)",
  inputTokens: "total(tokens - output_tokens)",
  cacheReadTokens: "total(cache_read_tokens)",
  cacheWrite5mTokens: "total(cache_write_5m_tokens)",
  cacheWrite1hTokens: "total(cache_write_1h_tokens)",
  outputTokens: "total(output_tokens)",
  costUsd: usd("cost_nano"),
  unpricedCount: "total(unpriced)",
  savedUsd: usd("saved_nano"),
  lostUsd: usd("lost_nano"),
  // SQLite makes a division by zero NULL.
  hitRate: "total(cache_read_tokens) / total(tokens - output_tokens)",
  meanAttempts: "total(attempts) / total(attempted_runs)",
  trimmedCount: "total(trimmed_runs)",
  trimmedTokens: "total(trimmed_tokens)",
  groundedCount: "total(grounded_runs)",
  groundingRatio: "total(grounding_sum) / total(grounded_runs)",
};

type Keys = Omit<UsageBucket, keyof UsageTotals>;

const NO_KEYS: Keys = {
  day: null,
  agentId: null,
  sessionId: null,
  userId: null,
  provider: null,
  model: null,
  promptId: null,
  promptName: null,
  promptVersion: null,
  promptRef: null,
};

// Beside max(), SQLite takes a bare column from the same row: here, the newest reference.
const PROMPT = "nullif(prompt_id, '') AS promptId, prompt_ref AS promptRef, max(last_at)";

const GROUPS: Record<UsageGroup, { keys: string; by: string; order?: string }> = {
  day: { keys: "day", by: "day", order: "day" },
  agent: { keys: "agent_id AS agentId", by: "agent_id" },
  model: { keys: "model, 'anthropic' AS provider", by: "model" },
  session: { keys: "nullif(session_id, '') AS sessionId", by: "session_id" },
  user: { keys: "user_id AS userId", by: "user_id" },
  prompt: { keys: PROMPT, by: "prompt_id" },
  promptVersion: {
    keys: `${PROMPT}, nullif(prompt_version, 0) AS promptVersion`,
    by: "prompt_id, prompt_version",
    order: "prompt_id, prompt_version DESC",
  },
};

const TOTALS = Object.entries(MEASURES)
  .map(([name, sql]) => `${sql} AS ${name}`)
  .join(", ");

type BucketRow = UsageTotals & Partial<Keys>;

function toBucket(row: BucketRow): UsageBucket {
  const promptName = row.promptRef?.slice(0, row.promptRef.lastIndexOf("@")) ?? null;
  return { ...NO_KEYS, ...row, promptName, promptRef: row.promptVersion ? (row.promptRef ?? null) : null };
}

/** The rows of the heaviest users or sessions, and of the runs that have none. */
function rankedRows(grain: "user" | "session", filter: UsageFilter, subjects: string[]): Conditions {
  const unnamed = usageRows({ ...filter, [`${grain}Id`]: "" });
  const named = usageRows(filter, { grain, subjects });
  return {
    sql: `(SELECT * FROM ${unnamed.sql} UNION ALL SELECT * FROM ${named.sql})`,
    values: [...unnamed.values, ...named.values],
  };
}

/** Reads daily totals only, so its cost does not grow with the number of runs. */
export async function readUsage(
  db: D1Database,
  filter: UsageFilter,
  groupBy: UsageGroup,
  limit: number,
): Promise<UsageReport> {
  const rows = usageRows(filter);
  let grouped = rows;
  let rankingExact = true;
  const isRanked = groupBy === "user" || groupBy === "session";
  if (isRanked && !filter.sessionId && filter[`${groupBy}Id`] === undefined) {
    const ranking = await heaviest(db, groupBy, filter, limit);
    grouped = rankedRows(groupBy, filter, ranking.subjects);
    rankingExact = ranking.exact;
  }

  const { keys, by, order = `sum(tokens) DESC, ${by}` } = GROUPS[groupBy];
  const losses = (column: string, name: string): string =>
    `SELECT ${column} AS "${name}", sum(runs) AS requestCount, ${MEASURES.lostUsd} AS lostUsd
     FROM ${rows.sql} AND ${column} != '' GROUP BY 1 ORDER BY lostUsd DESC, 1`;
  // One transaction, so that the parts agree while runs keep arriving.
  const [buckets, totals, byCause, byRelease] = await db.batch<BucketRow>([
    db
      .prepare(`SELECT ${keys}, ${TOTALS} FROM ${grouped.sql} GROUP BY ${by} ORDER BY ${order} LIMIT ?`)
      .bind(...grouped.values, isRanked ? limit : -1),
    db.prepare(`SELECT ${TOTALS} FROM ${rows.sql}`).bind(...rows.values),
    db.prepare(losses("cache_cause", "cause")).bind(...rows.values),
    db.prepare(losses("cache_release", "release")).bind(...rows.values),
  ]);
  return UsageReport.parse({
    from: filter.from,
    to: filter.to,
    buckets: buckets?.results.map(toBucket),
    totals: totals?.results[0],
    losses: { byCause: byCause?.results, byRelease: byRelease?.results },
    rankingExact,
  });
}
