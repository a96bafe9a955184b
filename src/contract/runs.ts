import { z } from "zod";
import { CacheCause, CacheReport } from "../core/cache/outcome.ts";
import { JsonObject } from "../core/json.ts";
import { Usage } from "../core/models/cost.ts";

export const RunStatus = z.enum(["succeeded", "failed", "cancelled"]);

export const Run = z.object({
  id: z.string().describe("The `id` of the call's result."),
  status: RunStatus,
  errorCode: z.string().nullable(),
  stopReason: z.string().nullable(),
  agentId: z.string(),
  agentVersion: z.int(),
  promptId: z.string().nullable(),
  promptVersion: z.int().nullable(),
  promptRef: z.string().nullable(),
  label: z.string().nullable().describe("The label that chose the version."),
  sessionId: z.string().nullable(),
  userId: z.string(),
  keyId: z.string(),
  metadata: JsonObject,
  model: z.string(),
  simulated: z.boolean(),
  prefixSignature: z.string().nullable(),
  usage: Usage.describe("Summed over the attempts."),
  usageComplete: z.boolean().describe("False when the stream ended before the provider's final count."),
  costUsd: z.number().nullable().describe("Null when the model has no prices."),
  savedUsd: z.number().nullable().describe("The cost with no caching, less the cost. It can be negative."),
  cache: CacheReport.nullable(),
  attempts: z.int(),
  trimmedTokens: z.int(),
  groundingRatio: z.number().nullable(),
  variables: z.array(z.string()).describe("Names only."),
  outputFields: z.array(z.string()),
  startedAt: z.iso.datetime(),
  firstTokenMs: z.number().nullable(),
  durationMs: z.int(),
});
export type Run = z.infer<typeof Run>;

export const KeptText = z.object({ input: z.string(), output: z.string(), truncated: z.boolean() });
export type KeptText = z.infer<typeof KeptText>;

export const RunWithText = Run.extend({
  text: KeptText.nullable().describe("Null unless the account kept text when the call was made."),
});
export type RunWithText = z.infer<typeof RunWithText>;

const Time = z.union(
  [z.iso.date(), z.iso.datetime({ offset: true })],
  "Expected a date such as 2027-01-31, or a time such as 2027-01-31T09:00:00Z.",
);

export const RunFilters = z.object({
  agentId: z.string().min(1).optional(),
  promptId: z.string().min(1).optional().describe("An id or a name."),
  promptVersion: z.coerce.number<number>().int().min(1).optional(),
  label: z.string().min(1).optional(),
  sessionId: z.string().optional().describe("Empty selects calls outside any session."),
  userId: z.string().optional().describe("Empty selects calls that name no user."),
  keyId: z.string().min(1).optional(),
  model: z.string().min(1).optional(),
  status: RunStatus.optional(),
  cacheOutcome: CacheReport.shape.outcome.optional(),
  cacheCause: CacheCause.optional(),
  from: Time.optional().describe("Inclusive. A date means the start of that day in UTC."),
  to: Time.optional().describe("Inclusive. A date means the end of that day in UTC."),
});
export type RunFilters = z.infer<typeof RunFilters>;
