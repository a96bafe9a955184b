import type { D1Database } from "@cloudflare/workers-types";
import type { UsageBucket, UsageGroup, UsageReport, UsageTotals } from "../../contract/usage.ts";
import { CacheCause } from "../../core/cache/report.ts";
import type { Conditions } from "../conditions.ts";
import { heaviest } from "./ranking.ts";
import { SUMMED, type Sums, totalsOf } from "./totals.ts";
import { type UsageFilter, usageRows } from "./usage-filter.ts";
import { assertReadable, readHeaviest, readLatency } from "./usage-from-runs.ts";
import { readScores } from "./usage-scores.ts";

/** The sums of the runs that share a bucket, a cause of a cache miss, and the release blamed for that miss. */
interface Subtotal extends Sums {
  bucket: string;
  cache_cause: string;
  cache_release: string;
  /** These four are of the subtotal's newest run. */
  prompt_id: string;
  prompt_version: number;
  prompt_ref: string | null;
  last_at: number;
}

type BucketKeys = Omit<UsageBucket, keyof UsageTotals>;

/** `name` is the value of the bucket's SQL. */
type NamedBucket = Omit<UsageBucket, "scores"> & { name: string };
type Keyed = Partial<Subtotal> & Pick<Subtotal, "bucket">;

const NO_KEYS: BucketKeys = {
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
  keyId: null,
  metadataValue: null,
};

function promptOf({ prompt_id, prompt_ref }: Keyed): Partial<BucketKeys> {
  return {
    promptId: prompt_id || null,
    promptName: prompt_ref?.slice(0, prompt_ref.lastIndexOf("@")) ?? null,
  };
}

const GROUPS: Record<UsageGroup, { bucket: string; keys: (subtotal: Keyed) => Partial<BucketKeys> }> = {
  day: { bucket: "day", keys: (subtotal) => ({ day: subtotal.bucket }) },
  agent: { bucket: "agent_id", keys: (subtotal) => ({ agentId: subtotal.bucket }) },
  model: { bucket: "model", keys: (subtotal) => ({ model: subtotal.bucket, provider: "anthropic" }) },
  session: { bucket: "session_id", keys: (subtotal) => ({ sessionId: subtotal.bucket || null }) },
  user: { bucket: "user_id", keys: (subtotal) => ({ userId: subtotal.bucket }) },
  key: { bucket: "key_id", keys: (subtotal) => ({ keyId: subtotal.bucket }) },
  metadata: { bucket: "metadata_value", keys: (subtotal) => ({ metadataValue: subtotal.bucket || null }) },
  prompt: { bucket: "prompt_id", keys: promptOf },
  promptVersion: {
    bucket: "printf('%s %010d', prompt_id, prompt_version)",
    keys: (subtotal) => ({
      ...promptOf(subtotal),
      promptVersion: subtotal.prompt_version || null,
      promptRef: subtotal.prompt_ref,
    }),
  },
};

async function readSubtotals(db: D1Database, bucket: string, rows: Conditions): Promise<Subtotal[]> {
  // Beside max(), SQLite takes the bare columns from the row that holds the maximum.
  const { results } = await db
    .prepare(
      `SELECT ${bucket} AS bucket, cache_cause, cache_release, ${SUMMED.map((sum) => `sum(${sum}) AS ${sum}`)},
         prompt_id, prompt_version, prompt_ref, max(last_at) AS last_at
       FROM ${rows.sql} GROUP BY bucket, cache_cause, cache_release ORDER BY bucket, cache_cause, cache_release`,
    )
    .bind(...rows.values)
    .all<Subtotal>();
  return results;
}

/** Days and versions in their own order; anything else by tokens. */
function bucketsOf(subtotals: Subtotal[], groupBy: UsageGroup): NamedBucket[] {
  const buckets = [...Map.groupBy(subtotals, (subtotal) => subtotal.bucket).values()].map((group) => {
    const newest = group.reduce((a, b) => (b.last_at > a.last_at ? b : a));
    return { name: newest.bucket, ...NO_KEYS, ...GROUPS[groupBy].keys(newest), ...totalsOf(group) };
  });
  if (groupBy === "day" || groupBy === "promptVersion") return buckets;
  return buckets.sort((a, b) => b.inputTokens + b.outputTokens - a.inputTokens - a.outputTokens);
}

type Loss = Pick<UsageTotals, "requestCount" | "lostUsd">;

function lossesBy(subtotals: Subtotal[], column: "cache_cause" | "cache_release"): [name: string, Loss][] {
  const named = subtotals.filter((subtotal) => subtotal[column] !== "");
  return [...Map.groupBy(named, (subtotal) => subtotal[column])]
    .map(([name, group]): [string, Loss] => {
      const { requestCount, lostUsd } = totalsOf(group);
      return [name, { requestCount, lostUsd }];
    })
    .sort(([, a], [, b]) => (b.lostUsd ?? 0) - (a.lostUsd ?? 0));
}

function lossesOf(subtotals: Subtotal[]): UsageReport["losses"] {
  const byCause = lossesBy(subtotals, "cache_cause").map(([name, loss]) => ({
    cause: CacheCause.parse(name),
    ...loss,
  }));
  const byRelease = lossesBy(subtotals, "cache_release").map(([release, loss]) => ({ release, ...loss }));
  return { byCause, byRelease };
}

interface Grouped extends Pick<UsageReport, "rankingExact" | "expiredCount"> {
  /** Of all runs that pass the filter, also those in no bucket. */
  subtotals: Subtotal[];
  buckets: NamedBucket[];
}

/** Reads daily totals only, so its cost does not grow with the number of runs. */
async function groupTotals(
  db: D1Database,
  filter: UsageFilter,
  groupBy: UsageGroup,
  limit: number,
): Promise<Grouped> {
  const { bucket } = GROUPS[groupBy];
  const subtotals = await readSubtotals(db, bucket, usageRows(filter));
  const isLumped = (subtotal: Subtotal): boolean => subtotal.bucket === "*";
  const mayBeLumped = (groupBy === "session" || (groupBy === "user" && !filter.userId)) && !filter.sessionId;
  if (!mayBeLumped || !subtotals.some(isLumped)) {
    return { subtotals, buckets: bucketsOf(subtotals, groupBy), rankingExact: true };
  }

  // These rows lump all users or sessions together as "*", so the heaviest are read at their own grain.
  const { subjects, exact } = await heaviest(db, groupBy, filter, limit);
  const named = await readSubtotals(db, bucket, usageRows(filter, { grain: groupBy, subjects }));
  const buckets = bucketsOf([...subtotals.filter((subtotal) => !isLumped(subtotal)), ...named], groupBy);
  return { subtotals, buckets: buckets.slice(0, limit), rankingExact: exact };
}

async function groupRuns(
  db: D1Database,
  filter: UsageFilter,
  groupBy: UsageGroup,
  limit: number,
): Promise<Grouped> {
  const subtotals = await readSubtotals(db, "''", usageRows(filter));
  const { requestCount } = totalsOf(subtotals);
  assertReadable(requestCount);
  const { heaviest, runsRead } = await readHeaviest(db, filter, GROUPS[groupBy].bucket, limit);
  const buckets = heaviest.map((sums) => ({
    name: sums.bucket,
    ...NO_KEYS,
    ...GROUPS[groupBy].keys(sums),
    ...totalsOf([sums]),
  }));
  return { subtotals, buckets, rankingExact: true, expiredCount: Math.max(0, requestCount - runsRead) };
}

export async function readUsage(
  db: D1Database,
  filter: UsageFilter,
  groupBy: UsageGroup,
  limit: number,
  { latency = false } = {},
): Promise<UsageReport> {
  const { bucket } = GROUPS[groupBy];
  const group = groupBy === "key" || groupBy === "metadata" ? groupRuns : groupTotals;
  const { subtotals, buckets, ...exactness } = await group(db, filter, groupBy, limit);
  const totals = totalsOf(subtotals);
  if (latency) assertReadable(totals.requestCount);
  const names = buckets.map(({ name }) => name);
  const isDaily = group === groupTotals && groupBy !== "user" && groupBy !== "session";
  const [scores, times, totalTimes] = await Promise.all([
    readScores(db, filter, { bucket, isDaily }, names),
    latency ? readLatency(db, filter, bucket, names) : undefined,
    latency ? readLatency(db, filter, "''", [""]) : undefined,
  ]);
  return {
    from: filter.from,
    to: filter.to,
    totals: { ...totals, scores: scores.totals, latency: totalTimes?.get("") },
    losses: lossesOf(subtotals),
    buckets: buckets.map(({ name, ...rest }) => ({
      ...rest,
      scores: scores.of(name),
      latency: times?.get(name),
    })),
    ...exactness,
  };
}
