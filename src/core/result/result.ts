import { z } from "zod";
import { Marker } from "../cache/marker.ts";
import { CacheReport } from "../cache/report.ts";
import { DocumentText } from "../documents/document.ts";
import { AnswerCitation, GroundingReport } from "../grounding/report.ts";
import { JsonObject } from "../lib/json.ts";
import { Usage } from "../models/cost.ts";
import { RepairAttempt } from "../output/report.ts";
import type { ProviderRequest, Reply } from "../provider.ts";
import { BLOCK_KINDS } from "../request/block.ts";
import { BudgetReport } from "./budget-report.ts";
import { Warning } from "./warning.ts";

export const BlockSummary = z.object({
  kind: z.enum(BLOCK_KINDS),
  name: z.string(),
  /** For one of the prompt's own turns. */
  role: z.enum(["user", "assistant"]).optional(),
  /** Estimated. */
  tokens: z.number(),
});
export type BlockSummary = z.infer<typeof BlockSummary>;

/** The provider's request, with its blocks and the markers on them. */
const DescribedRequest = z.object({
  request: JsonObject,
  blocks: z.array(BlockSummary),
  cache: z.object({ markers: z.array(Marker) }),
});
export type DescribedRequest = Omit<z.infer<typeof DescribedRequest>, "request"> & {
  request: ProviderRequest;
};

/** What is known of a call before the model answers. */
export const RunStart = z.object({
  model: z.string(),
  simulated: z.boolean(),
  promptRef: z.string().nullable(),
  prefixSignature: z.string(),
  budget: BudgetReport,
  warnings: z.array(Warning),
});
export type RunStart = z.infer<typeof RunStart>;

export const ToolCall = z.object({ id: z.string(), name: z.string(), input: z.unknown() });
export type ToolCall = z.infer<typeof ToolCall>;

export function toolCallsOf({ content }: Reply): ToolCall[] | undefined {
  const calls = content.filter((block) => block.type === "tool_use");
  return calls.length > 0 ? calls.map(({ id, name, input }) => ({ id, name, input })) : undefined;
}

export const RunResult = z.object({
  id: z.string(),
  text: z.string(),
  object: z.unknown().optional(),
  toolCalls: z.array(ToolCall).optional(),
  stopReason: z.string(),
  ...RunStart.shape,
  costUsd: z.number().nullable(),
  usage: Usage,
  cache: CacheReport,
  attempts: z.number().optional(),
  firstTry: z.boolean().optional(),
  history: z.array(RepairAttempt).optional(),
  grounding: GroundingReport.optional(),
  /** For text with `cite`. */
  citations: z.array(AnswerCitation).optional(),
  /** Those with `returnText`. */
  documents: z.array(DocumentText).optional(),
  /** With `returnRequest`: the last request that was sent, after any refit, fallback or repair, without its files' data. */
  sent: DescribedRequest.optional(),
});
export type RunResult = z.infer<typeof RunResult>;

/** The result of a call that asked for an object. */
export type ObjectResult<Value> = Omit<RunResult, "object"> &
  Required<Pick<RunResult, "attempts" | "firstTry" | "history">> & { object: Value };

export const Preview = z.object({
  ...RunStart.shape,
  ...DescribedRequest.shape,
  /** What was read from each file. */
  documents: z.array(DocumentText).optional(),
});
export type Preview = Omit<z.infer<typeof Preview>, "request"> & DescribedRequest;
