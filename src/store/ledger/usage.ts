import type { D1Database } from "@cloudflare/workers-types";
import type { UsageBucket, UsageGroup, UsageReport, UsageTotals } from "../../contract/usage.ts";
import { CacheCause } from "../../core/cache/report.ts";
import type { Conditions } from "../conditions.ts";
import { heaviest } from "./ranking.ts";
import { SUMMED, type Sums, totalsOf } from "./totals.ts";
import { type UsageFilter, usageRows } from "./usage-filter.ts";

/** What one bucket's runs with one cause of a miss add up to. */
interface Part extends Sums {
  bucket: string;
  cache_cause: string;
  cache_release: string;
  /** These four are of the part's newest run. */
  prompt_id: string;
  prompt_version: number;
  prompt_ref: string | null;
  last_at: number;
}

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

function promptOf({ prompt_id, prompt_ref }: Part): Partial<Keys> {
  return {
    promptId: prompt_id || null,
    promptName: prompt_ref?.slice(0, prompt_ref.lastIndexOf("@")) ?? null,
  };
}

const GROUPS: Record<UsageGroup, { bucket: string; keys: (part: Part) => Partial<Keys> }> = {
  day: { bucket: "day", keys: (part) => ({ day: part.bucket }) },
  agent: { bucket: "agent_id", keys: (part) => ({ agentId: part.bucket }) },
  model: { bucket: "model", keys: (part) => ({ model: part.bucket, provider: "anthropic" }) },
  session: { bucket: "session_id", keys: (part) => ({ sessionId: part.bucket || null }) },
  user: { bucket: "user_id", keys: (part) => ({ userId: part.bucket }) },
  prompt: { bucket: "prompt_id", keys: promptOf },
  promptVersion: {
    bucket: "printf('%s %010d', prompt_id, prompt_version)",
    keys: (part) => ({
      ...promptOf(part),
      promptVersion: part.prompt_version || null,
      promptRef: part.prompt_ref,
    }),
  },
};

async function readParts(db: D1Database, bucket: string, rows: Conditions): Promise<Part[]> {
  // Beside max(), SQLite takes the bare columns from the row that holds the maximum.
  const { results } = await db
    .prepare(
      `SELECT ${bucket} AS bucket, cache_cause, cache_release, ${SUMMED.map((sum) => `sum(${sum}) AS ${sum}`)},
         prompt_id, prompt_version, prompt_ref, max(last_at) AS last_at
       FROM ${rows.sql} GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`,
    )
    .bind(...rows.values)
    .all<Part>();
  return results;
}

/** Days and versions in their own order; anything else by tokens. */
function bucketsOf(parts: Part[], groupBy: UsageGroup): UsageBucket[] {
  const buckets = [...Map.groupBy(parts, (part) => part.bucket).values()].map((group) => {
    const newest = group.reduce((a, b) => (b.last_at > a.last_at ? b : a));
    return { ...NO_KEYS, ...GROUPS[groupBy].keys(newest), ...totalsOf(group) };
  });
  if (groupBy === "day" || groupBy === "promptVersion") return buckets;
  return buckets.sort((a, b) => b.inputTokens + b.outputTokens - a.inputTokens - a.outputTokens);
}

type Loss = Pick<UsageTotals, "requestCount" | "lostUsd">;

function lossesBy(parts: Part[], column: "cache_cause" | "cache_release"): [name: string, Loss][] {
  const named = parts.filter((part) => part[column] !== "");
  return [...Map.groupBy(named, (part) => part[column])]
    .map(([name, group]): [string, Loss] => {
      const { requestCount, lostUsd } = totalsOf(group);
      return [name, { requestCount, lostUsd }];
    })
    .sort(([, a], [, b]) => (b.lostUsd ?? 0) - (a.lostUsd ?? 0));
}

function summaryOf({ from, to }: UsageFilter, parts: Part[]): Omit<UsageReport, "buckets" | "rankingExact"> {
  const byCause = lossesBy(parts, "cache_cause").map(([name, loss]) => ({
    cause: CacheCause.parse(name),
    ...loss,
  }));
  const byRelease = lossesBy(parts, "cache_release").map(([release, loss]) => ({ release, ...loss }));
  return { from, to, totals: totalsOf(parts), losses: { byCause, byRelease } };
}

/** Reads daily totals only, so its cost does not grow with the number of runs. */
export async function readUsage(
  db: D1Database,
  filter: UsageFilter,
  groupBy: UsageGroup,
  limit: number,
): Promise<UsageReport> {
  const { bucket } = GROUPS[groupBy];
  const parts = await readParts(db, bucket, usageRows(filter));
  const summary = summaryOf(filter, parts);
  const isMasked = (part: Part): boolean => part.bucket === "*";
  const hidesSubjects =
    (groupBy === "session" || (groupBy === "user" && !filter.userId)) && !filter.sessionId;
  if (!hidesSubjects || !parts.some(isMasked)) {
    return { ...summary, buckets: bucketsOf(parts, groupBy), rankingExact: true };
  }

  // This grain lumps all users or sessions together as "*". The heaviest come from a finer one.
  const { subjects, exact } = await heaviest(db, groupBy, filter, limit);
  const named = await readParts(db, bucket, usageRows(filter, { grain: groupBy, subjects }));
  const buckets = bucketsOf([...parts.filter((part) => !isMasked(part)), ...named], groupBy);
  return { ...summary, buckets: buckets.slice(0, limit), rankingExact: exact };
}
