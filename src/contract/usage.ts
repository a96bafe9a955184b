import { z } from "zod";
import { CacheCause } from "../core/cache/report.ts";
import { DAY_MS } from "../core/lib/days.ts";
import { pageQuery } from "./common.ts";
import { Flag, LEDGER_FILTERS, MetadataKey, VERSION_OF_A_PROMPT } from "./runs.ts";

const MAX_DAYS_APART = 31;

export const UsageGroup = z.enum([
  "day",
  "agent",
  "model",
  "session",
  "user",
  "prompt",
  "promptVersion",
  "key",
  "metadata",
]);
export type UsageGroup = z.infer<typeof UsageGroup>;

const Day = z.iso.date({ error: "Expected a date such as 2027-01-31.", abort: true });

export const UsageQuery = z
  .strictObject({
    from: Day.optional().describe("The first day, in UTC. The default is the last 30 days."),
    to: Day.optional().describe(`The last day, at most ${MAX_DAYS_APART} days after \`from\`.`),
    ...LEDGER_FILTERS,
    groupBy: UsageGroup.default("day"),
    metadataKey: MetadataKey.describe("For `groupBy=metadata`: a top-level field of the metadata."),
    latency: Flag.optional().describe("`true` adds percentiles of time."),
    limit: pageQuery(200).limit.describe("How many sessions, users, keys or metadata values, by tokens."),
  })
  .refine(...VERSION_OF_A_PROMPT)
  .superRefine(({ from, to, groupBy, metadataKey }, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: "custom", path: [field], message });
    if ((groupBy === "metadata") !== (metadataKey !== undefined))
      refuse("metadataKey", "Give groupBy=metadata and metadataKey together, as in metadataKey=customer.");
    if (!from !== !to) refuse(from ? "to" : "from", "Give both from and to, or neither.");
    if (!from || !to) return;
    const apart = (Date.parse(to) - Date.parse(from)) / DAY_MS;
    if (apart < 0) refuse("to", `${to} is before ${from}. Swap the two dates.`);
    if (apart > MAX_DAYS_APART) {
      refuse("to", `The dates are ${apart} days apart. Ask for at most ${MAX_DAYS_APART} at a time.`);
    }
  });
export type UsageQuery = z.infer<typeof UsageQuery>;

const ScoreTotals = z.record(z.string(), z.object({ mean: z.number(), count: z.int() }));
export type ScoreTotals = z.infer<typeof ScoreTotals>;

const Percentiles = z.object({ p50: z.number(), p90: z.number(), p99: z.number() }).nullable();
const Latency = z.object({ durationMs: Percentiles, firstTokenMs: Percentiles });
export type Latency = z.infer<typeof Latency>;

export const UsageTotals = z
  .object({
    requestCount: z.int(),
    failedCount: z.int().describe("With the lost runs."),
    cancelledCount: z.int(),
    fallbackCount: z.int().describe("Runs that a fallback model answered."),
    durationMs: z.int(),
    inputTokens: z.int().describe("All input, with what was read from the cache or written to it."),
    cacheReadTokens: z.int(),
    cacheWrite5mTokens: z.int(),
    cacheWrite1hTokens: z.int(),
    outputTokens: z.int(),
    costUsd: z.number().nullable().describe("Of the priced runs. Null when there are only unpriced ones."),
    unreportedCostUsd: z
      .number()
      .nullable()
      .describe("An estimate of what interrupted and lost runs cost beyond `costUsd`."),
    unpricedCount: z.int().describe("Runs on a model with no prices, which no amount of money includes."),
    savedUsd: z.number().nullable().describe("The cost with no caching, less the cost. It can be negative."),
    lostUsd: z.number().nullable().describe("What cache misses cost beyond a read."),
    hitRate: z.number().nullable().describe("The share of input tokens that was read from the cache."),
    meanAttempts: z.number().nullable().describe("Over the runs that the provider began to answer."),
    trimmedCount: z.int(),
    trimmedTokens: z.int(),
    groundedCount: z.int().describe("Runs whose citations were checked."),
    groundingRatio: z.number().nullable().describe("The mean over those runs."),
    scores: ScoreTotals.describe("By name."),
    latency: Latency.optional().describe("Of the succeeded runs that have not expired, with `latency=true`."),
  })
  .meta({ id: "UsageTotals" });
export type UsageTotals = z.infer<typeof UsageTotals>;

export const UsageBucket = UsageTotals.extend({
  day: z.string().nullable(),
  agentId: z.string().nullable(),
  sessionId: z.string().nullable(),
  userId: z.string().nullable(),
  provider: z.string().nullable(),
  model: z.string().nullable(),
  promptId: z.string().nullable(),
  promptName: z.string().nullable().describe("As it was named when it last ran."),
  promptVersion: z.int().nullable(),
  promptRef: z.string().nullable(),
  keyId: z.string().nullable(),
  metadataValue: z.string().nullable(),
});
export type UsageBucket = z.infer<typeof UsageBucket>;

const Loss = z.object({ requestCount: z.int(), lostUsd: z.number().nullable() });

export const UsageReport = z
  .object({
    from: z.string(),
    to: z.string(),
    buckets: z.array(UsageBucket),
    totals: UsageTotals,
    losses: z
      .object({
        byCause: z.array(Loss.extend({ cause: CacheCause })),
        byRelease: z.array(Loss.extend({ release: z.string() })),
      })
      .describe("Money lost to cache misses, the largest first."),
    expiredCount: z
      .int()
      .optional()
      .describe("By key or metadata: runs in the totals that are too old for any bucket."),
    rankingExact: z
      .boolean()
      .describe("False when there were too many users or sessions to rank all. The figures are still exact."),
  })
  .meta({ id: "UsageReport" });
export type UsageReport = z.infer<typeof UsageReport>;
