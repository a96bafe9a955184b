import { z } from "zod";
import { Usage } from "../core/models/cost.ts";

// The console opens these reports, so this file imports nothing from Node.

export const Layer = z.enum(["model", "schema", "validation", "budget", "grounding", "error"]);
export type Layer = z.infer<typeof Layer>;

/** For each layer of the pipeline, the explanation shown when a miss is attributed to it. */
export const LAYERS: Record<Layer, string> = {
  model: "the model was wrong",
  schema: "the schema lacks the field",
  validation: "validation never passed",
  budget: "the budget trimmed the input or cut the answer",
  grounding: "grounding dropped a right value",
  error: "the call failed",
};

export const SIMULATED_NOTICE =
  "SIMULATED: no model was called. These figures test the harness, and are not any model's accuracy.";

/** One labelled field of one answer, or one assertion about a text. */
export const FieldResult = z.object({
  path: z.string(),
  expected: z.unknown(),
  /** What the model wrote, before any drop. */
  actual: z.unknown(),
  right: z.boolean(),
  rightBeforeGrounding: z.boolean(),
  /** Only for a list. Its share is that of the items of both lists which found a match, known as F1. */
  items: z
    .object({
      share: z.number(),
      shareBeforeGrounding: z.number(),
      missing: z.array(z.unknown()),
      extra: z.array(z.unknown()),
    })
    .optional(),
  /** Only for a miss. */
  layer: Layer.optional(),
  /** The grounding status, the trim or the error code behind a miss, or a judge's reason. */
  reason: z.string().optional(),
});
export type FieldResult = z.infer<typeof FieldResult>;

/** What a field adds to an accuracy: 0 or 1, or for a list anything between. */
export function creditOf({ items, right }: FieldResult): number {
  return items?.share ?? Number(right);
}

/** One run of one case. */
export const CaseResult = z.object({
  id: z.string(),
  /** From 1 to the report's `repeat`. */
  repeat: z.int(),
  /** Of the variables, question and documents. Two runs pair only on equal input. */
  inputHash: z.string(),
  tags: z.array(z.string()),
  fields: z.array(FieldResult),
  /** The answer of a text prompt. */
  text: z.string().optional(),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
  attempts: z.int(),
  costUsd: z.number().nullable(),
  latencyMs: z.number(),
});
export type CaseResult = z.infer<typeof CaseResult>;

export const Score = z.object({
  /** Wholly right. `accuracy` also counts the right part of a list. */
  right: z.int(),
  total: z.int(),
  accuracy: z.number(),
  /** 95% Wilson interval. Its sample size is the number of cases, as one case's answers are not independent. */
  interval: z.tuple([z.number(), z.number()]),
  accuracyBeforeGrounding: z.number(),
  /** Misses, by the layer that lost them. */
  lost: z.record(Layer, z.int()),
});
export type Score = z.infer<typeof Score>;

export const Summary = Score.extend({
  /** Cases times repeats, less any that an incomplete run did not reach. */
  runs: z.int(),
  /** Runs read back from an interrupted eval. Their cost is in the totals, and was not paid again. */
  resumed: z.int(),
  /** These two are over the runs that reached the model, and null if none did. */
  firstTryRate: z.number().nullable(),
  meanAttempts: z.number().nullable(),
  neverValid: z.int(),
  /** Grounded values over cited values. Null when there were none. */
  groundingRatio: z.number().nullable(),
  usage: Usage,
  /** The share of input tokens that was read from the cache. */
  cacheHitRate: z.number().nullable(),
  /** Null when the model has no price. */
  costUsd: z.number().nullable(),
  costPerCaseUsd: z.number().nullable(),
  /** What judging rubrics cost, which is in no other figure. */
  judgeCostUsd: z.number().nullable().optional(),
  latencyMs: z.object({ p50: z.number(), p95: z.number() }),
});
export type Summary = z.infer<typeof Summary>;

export const Gate = z.object({ name: z.string(), passed: z.boolean(), message: z.string() });
export type Gate = z.infer<typeof Gate>;

/** What was measured. */
export const RunIdentity = z.object({
  simulated: z.boolean(),
  createdAt: z.string(),
  promptRef: z.string(),
  /** The `--schema` that took the place of the prompt's own. */
  schema: z.string().nullable(),
  model: z.string().nullable(),
  /** Of the first answer. */
  prefixSignature: z.string().nullable(),
  groundingDrop: z.boolean(),
  /** The model that judged rubrics. */
  judgeModel: z.string().optional(),
  batch: z.boolean(),
  repeat: z.int(),
  dataset: z.object({ path: z.string(), hash: z.string(), cases: z.int(), unconfirmed: z.int().optional() }),
});
export type RunIdentity = z.infer<typeof RunIdentity>;

/** What a report says of the cases that no person has confirmed, if there are any. */
export function unconfirmedNotes(count = 0): string[] {
  return count > 0 ? [`Unconfirmed cases that are left out: ${count}.`] : [];
}

/** How one field, or all together, moved over the cases that two runs share. */
export const Change = z.object({
  baseline: z.number(),
  candidate: z.number(),
  /** Cases that scored better, and worse. */
  fixed: z.int(),
  broke: z.int(),
  /** Exact two-sided sign test on those two counts: McNemar's exact test, when each case ran once. */
  pValue: z.number(),
});
export type Change = z.infer<typeof Change>;

/** A field of a case that one run got right more often than the other. */
export const Flip = z.object({
  id: z.string(),
  path: z.string(),
  expected: z.unknown(),
  /** What the worse run wrote, and the layer that lost it. */
  wrong: z.unknown(),
  layer: Layer,
  /** What the better run wrote, and the difference in words. A report from 0.1.0 has neither. */
  better: z.unknown().optional(),
  why: z.string().optional(),
});
export type Flip = z.infer<typeof Flip>;

export const Comparison = z.object({
  kind: z.literal("comparison"),
  simulated: z.boolean(),
  baseline: RunIdentity,
  candidate: RunIdentity,
  pairedCases: z.int(),
  overall: Change,
  /** The largest drop first. */
  fields: z.array(Change.extend({ path: z.string() })),
  fixed: z.array(Flip),
  broke: z.array(Flip),
  costPerCaseUsd: z.object({ baseline: z.number().nullable(), candidate: z.number().nullable() }),
  notes: z.array(z.string()),
  gates: z.array(Gate),
});
export type Comparison = z.infer<typeof Comparison>;

export const EvalReport = z.object({
  kind: z.literal("eval"),
  ...RunIdentity.shape,
  /** Why the run does not cover every case. Null when it does. */
  incomplete: z.string().nullable(),
  summary: Summary,
  /** The weakest first. */
  fields: z.array(Score.extend({ path: z.string() })),
  tags: z.array(Score.extend({ tag: z.string() })),
  /** Cases that were wholly right on some of their repeats, and not on others. */
  flaky: z.array(z.object({ id: z.string(), passed: z.int(), runs: z.int() })).optional(),
  notes: z.array(z.string()),
  gates: z.array(Gate),
  /** Against `--baseline`. */
  comparison: Comparison.optional(),
  cases: z.array(CaseResult),
});
export type EvalReport = z.infer<typeof EvalReport>;

/** Whatever `preamble eval` or `preamble compare` writes as JSON. */
export const Report = z.discriminatedUnion("kind", [EvalReport, Comparison]);
export type Report = z.infer<typeof Report>;

/** A report whose cases may be on disk, so that a large one is never in memory at once. */
export type StreamedReport = Omit<EvalReport, "cases"> & {
  cases: Iterable<CaseResult> | AsyncIterable<CaseResult>;
};
