import { z } from "zod";
import { Rubric } from "../core/judge/judge.ts";
import { Text } from "../core/lib/text.ts";
import { ScoreName } from "./scores.ts";

export const JudgeSet = z.strictObject({
  rubric: Text.pipe(Rubric).describe("What a good answer does, in at most 4,000 characters."),
  name: ScoreName.default("judge").describe("The name of the score that it gives."),
  model: Text.max(200).optional().describe("It must have prices in the catalog."),
  sampleRate: z.number().min(0).max(1).default(0.05),
  monthlyLimitUsd: z.number().min(0).max(1_000_000).default(10),
});
export type JudgeSet = z.input<typeof JudgeSet>;

const Month = z.object({
  month: z.string(),
  costUsd: z.number().describe("It is in no run, usage total or key's spend."),
  scored: z.int(),
  failed: z.int(),
  overLimit: z.int().describe("Sampled runs that were not judged, because of the limit."),
});

const Agreement = z.object({
  name: z.string().describe("Of another score on the same runs. From 0.5 up it counts as a pass."),
  count: z.int(),
  share: z.number(),
  kappa: z
    .number()
    .nullable()
    .describe("Cohen's: 0 is chance. Null if both always gave the same one answer."),
});

export const Judge = z
  .object({
    rubric: z.string(),
    name: z.string(),
    model: z.string(),
    sampleRate: z.number(),
    monthlyLimitUsd: z.number(),
    months: z.array(Month).describe("The last twelve UTC months in which it worked, newest first."),
    agreement: z.array(Agreement).describe("Over the runs since its name, rubric or model last changed."),
  })
  .meta({ id: "Judge" });
export type Judge = z.infer<typeof Judge>;
