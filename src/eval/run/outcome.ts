import { z } from "zod";
import { PreambleError } from "../../core/errors.ts";
import { FieldGrounding } from "../../core/grounding/report.ts";
import { NO_USAGE, Usage } from "../../core/models/cost.ts";
import { shortfallOf } from "../../core/result/incomplete.ts";
import { type RunResult, ToolCall } from "../../core/result/result.ts";
import type { Layer } from "../report.ts";

/** All that scoring needs from one call. It holds no label, so a corrected label costs no new call. */
export const Outcome = z.object({
  model: z.string().optional(),
  prefixSignature: z.string().optional(),
  /** The object, or the text. */
  answer: z.unknown().optional(),
  toolCalls: z.array(ToolCall.pick({ name: true, input: true })).optional(),
  grounding: z.array(FieldGrounding.pick({ path: true, status: true, value: true })),
  /** The budget's line about the first section that it cut. */
  trimmed: z.string().optional(),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
  attempts: z.int(),
  usage: Usage,
  costUsd: z.number().nullable(),
  latencyMs: z.number(),
});
export type Outcome = z.infer<typeof Outcome>;

const Spent = z.object({
  attempts: z.int().catch(0),
  usage: Usage.catch(NO_USAGE),
  costUsd: z.number().nullable().catch(0),
});

const LAYER_OF_CODE = new Map<string, Layer>([
  ["output_invalid", "validation"],
  ["output_unchecked", "validation"],
  ["output_unenforceable", "validation"],
  ["output_refused", "model"],
  ["output_truncated", "budget"],
  ["budget_exceeded", "budget"],
]);

/** `error` is a failure that says nothing about the prompt, such as an outage. Undefined if it did not fail. */
export function failedLayer({ error }: Outcome): Layer | undefined {
  return error && (LAYER_OF_CODE.get(error.code) ?? "error");
}

export async function outcomeOf(call: () => Promise<RunResult>): Promise<Outcome> {
  const start = performance.now();
  const outcome = await call().then(fromResult, fromError);
  return { ...outcome, latencyMs: Math.round(performance.now() - start) };
}

function fromResult(result: RunResult): Omit<Outcome, "latencyMs"> {
  const { model, prefixSignature, usage, costUsd, warnings, stopReason } = result;
  // A refusal would pass `notContains` and `maxLength`, so it fails the case instead.
  const error = shortfallOf(result);
  const cut = stopReason === "max_tokens" ? "the answer was cut at maxTokens" : undefined;
  return {
    model,
    prefixSignature,
    answer: result.object === undefined ? result.text : result.object,
    toolCalls: result.toolCalls?.map(({ name, input }) => ({ name, input })),
    grounding: result.grounding?.fields.map(({ path, status, value }) => ({ path, status, value })) ?? [],
    trimmed: warnings.find(({ code }) => code === "trimmed")?.message ?? cut,
    error: error && { code: error.code, message: error.message },
    attempts: result.attempts ?? 1,
    usage,
    costUsd,
  };
}

function fromError(error: unknown): Omit<Outcome, "latencyMs"> {
  if (!(error instanceof PreambleError)) throw error;
  return {
    grounding: [],
    error: { code: error.code, message: error.message },
    ...Spent.parse(error.details ?? {}),
  };
}
