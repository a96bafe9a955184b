import { z } from "zod";
import { CacheCause, CacheReport } from "../core/cache/report.ts";
import { GroundingStatus } from "../core/grounding/report.ts";
import { JsonObject } from "../core/lib/json.ts";
import { Text } from "../core/lib/text.ts";
import { Usage } from "../core/models/cost.ts";
import { BatchId } from "./batches.ts";
import { AgentId, id, Name, pageOf, pageQuery, Timestamp, UserId, VersionParam } from "./common.ts";
import { SessionName } from "./messages.ts";
import { ScoreName } from "./scores.ts";

export const RunStatus = z.enum(["succeeded", "failed", "cancelled", "lost"]);

export const Run = z
  .object({
    id: z.string().describe("The `id` of the call's result."),
    status: RunStatus,
    errorCode: z.string().nullable(),
    traceparent: z.string().optional().describe("The header of that name, if the call had a valid one."),
    errorMessage: z
      .string()
      .optional()
      .describe("The reason that the caller got, less any words of theirs or the model's."),
    providerRequestId: z.string().optional().describe("Of the last request."),
    repairs: z
      .array(z.object({ attempt: z.int(), path: z.string(), rule: z.string().optional() }))
      .optional()
      .describe("Up to five faults of each rejected attempt. One with no `rule` broke the schema."),
    dropped: z
      .array(z.object({ path: z.string(), status: GroundingStatus }))
      .optional()
      .describe("Up to 20 fields that no quote proved."),
    stopReason: z.string().nullable(),
    agentId: z.string(),
    agentVersion: z.int(),
    promptId: z.string().nullable(),
    promptVersion: z.int().nullable(),
    promptRef: z.string().nullable(),
    messagesApi: z.boolean().optional().describe("The call came through `/v1/messages`."),
    label: z.string().nullable().describe("The label that chose the version."),
    pinned: z.boolean().optional().describe("The call named its version, or its session held one."),
    sessionId: z.string().nullable(),
    laterTurn: z
      .enum(["own", "other"])
      .optional()
      .describe("On a chat turn that kept its session's prefix: whether this run's prompt fixed it."),
    userId: z.string(),
    keyId: z.string(),
    metadata: JsonObject,
    model: z.string(),
    fallbackFrom: z
      .string()
      .optional()
      .describe("The model that the call asked for, when a fallback answered."),
    simulated: z.boolean(),
    prefixSignature: z.string().nullable(),
    usage: Usage.describe("Summed over the attempts."),
    usageComplete: z.boolean().describe("False when the stream ended before the provider's final count."),
    costUsd: z.number().nullable().describe("Null when the model has no prices."),
    unreportedCostUsd: z
      .number()
      .optional()
      .describe(
        "An estimate of what an interrupted or lost run cost beyond `costUsd`. It counts toward the key's limit.",
      ),
    savedUsd: z.number().nullable().describe("The cost with no caching, less the cost. It can be negative."),
    cache: CacheReport.nullable(),
    attempts: z.int(),
    attemptList: z
      .array(
        z.object({
          model: z.string(),
          usage: Usage,
          usageComplete: z.boolean(),
          costUsd: z.number().nullable(),
        }),
      )
      .optional()
      .describe("Up to 20 attempts in their order, when there were several."),
    trimmedTokens: z.int(),
    groundingRatio: z.number().nullable(),
    scores: z.record(z.string(), z.number()).describe("By name."),
    variables: z.array(z.string()).describe("Names only."),
    outputFields: z.array(z.string()),
    startedAt: Timestamp,
    firstTokenMs: z.number().nullable(),
    durationMs: z.int(),
  })
  .meta({ id: "Run" });
export type Run = z.infer<typeof Run>;

export const KeptText = z.object({ input: z.string(), output: z.string(), truncated: z.boolean() });
export type KeptText = z.infer<typeof KeptText>;

export const RunWithText = Run.extend({
  text: KeptText.nullable().describe("Null unless the account kept text when the call was made."),
  hasContent: z.boolean().describe("Whether the whole call and answer are kept."),
  scoreComments: z.record(z.string(), z.string()).describe("By the name of the score."),
});
export type RunWithText = z.infer<typeof RunWithText>;

const Time = z.union(
  [z.iso.date(), z.iso.datetime({ offset: true })],
  "Expected a date such as 2027-01-31, or a time such as 2027-01-31T09:00:00Z.",
);

export const Flag = z.stringbool({ truthy: ["true"], falsy: ["false"] });

const Share = z.coerce.number().min(0).max(1).optional();

/** Characters of a metadata field's value by which runs are filtered and grouped. */
export const METADATA_VALUE_LENGTH = 256;
export const MetadataKey = Text.min(1).max(200).optional().describe("A top-level field of the metadata.");

export const RunPage = pageOf(Run);
export const RunParams = z.object({ runId: id("turn") });

/** What both runs and usage can be narrowed by. */
export const LEDGER_FILTERS = {
  agentId: AgentId.optional(),
  promptId: Name.optional().describe("An id or a name."),
  promptVersion: VersionParam.optional().describe("Needs `promptId`."),
  sessionId: z
    .union([z.literal(""), SessionName], "Expected a session's id, a Preamble-Session name, or nothing.")
    .optional()
    .describe("Empty selects calls outside any session."),
  userId: UserId.optional().describe("Empty selects calls that name no user."),
};

export const VERSION_OF_A_PROMPT: [
  (query: { promptId?: string; promptVersion?: number }) => boolean,
  { path: string[]; error: string },
] = [
  (query) => query.promptVersion === undefined || query.promptId !== undefined,
  { path: ["promptVersion"], error: "Say whose version it is, with promptId." },
];

export const RunQuery = z
  .strictObject({
    ...LEDGER_FILTERS,
    label: Name.optional(),
    keyId: z.string().min(1).max(100).optional(),
    model: z.string().min(1).max(200).optional(),
    fallback: Flag.optional().describe("Whether a fallback model answered."),
    batchId: BatchId.min(1).optional().describe("Quickest with the batch's `createdAt` as `from` and `to`."),
    status: RunStatus.optional(),
    cacheOutcome: CacheReport.shape.outcome.optional(),
    cacheCause: CacheCause.optional(),
    score: ScoreName.optional().describe("Runs that have a score of this name."),
    minScore: Share.describe("Inclusive, like the next three. Needs `score`."),
    maxScore: Share,
    minGrounding: Share,
    maxGrounding: Share,
    metadataKey: MetadataKey,
    metadataValue: Text.max(METADATA_VALUE_LENGTH)
      .optional()
      .describe("As text. Empty selects runs that lack the field."),
    from: Time.optional().describe("Inclusive. A date means the start of that day in UTC."),
    to: Time.optional().describe("Inclusive. A date means the end of that day in UTC."),
    ...pageQuery(100),
  })
  .refine(...VERSION_OF_A_PROMPT)
  .refine(({ score, minScore, maxScore }) => score !== undefined || (minScore ?? maxScore) === undefined, {
    path: ["score"],
    error: "Say which score minScore or maxScore is about.",
  })
  .refine(({ metadataKey, metadataValue }) => (metadataKey === undefined) === (metadataValue === undefined), {
    path: ["metadataKey"],
    error: "Give both metadataKey and metadataValue, or neither.",
  })
  .refine(({ from, to }) => !from || !to || !(Date.parse(from) > lastMoment(to)), {
    path: ["to"],
    error: "This is before from. Swap the two.",
  });
export type RunQuery = z.infer<typeof RunQuery>;
export type RunFilters = Omit<RunQuery, "cursor" | "limit">;

export function lastMoment(dateOrTime: string): number {
  return Date.parse(dateOrTime.includes("T") ? dateOrTime : `${dateOrTime}T23:59:59.999Z`);
}
