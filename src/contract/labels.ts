import { z } from "zod";
import { Comparison } from "../core/canary/compare.ts";
import { Text } from "../core/lib/text.ts";
import { LabelName } from "../core/prompts/reference.ts";
import { Breaks, DryRun } from "./breaks.ts";
import { id, Timestamp, VersionNumber, VersionParam } from "./common.ts";
import { PromptParams } from "./prompts.ts";

/** For each prompt, and for each label. */
export const MAX_LABELS = 50;
export const MAX_EARLIER = 100;

export const Canary = z.strictObject({
  version: VersionNumber,
  percent: z.number().gt(0).lt(100).describe("The share of users, sessions or calls that get this version."),
  guard: z
    .boolean()
    .optional()
    .describe("End the canary by itself if it is worse on errors, grounding or a score."),
});
export type Canary = z.infer<typeof Canary>;

export const IgnoreVariables = z
  .array(Text.min(1).max(100))
  .max(50)
  .describe("Variables that callers may send although the version lacks them.");

export const Label = z
  .object({
    promptId: id("prompt"),
    name: z.string(),
    version: z.number(),
    canary: Canary.nullable(),
    ignoreVariables: z.array(z.string()),
    earlier: z.array(z.number()).describe("Where the label pointed before. A rollback takes the last."),
    etag: z.string(),
    updatedAt: Timestamp,
  })
  .meta({ id: "Label" });
export type Label = z.infer<typeof Label>;

const safeguards = {
  expectedVersion: VersionNumber.nullable()
    .optional()
    .describe("Refuse unless the label points here now. Null means that it must not exist yet."),
  force: z.boolean().optional().describe("Move even if recent callers would break."),
  dryRun: DryRun,
};

export const LabelMove = z
  .strictObject({
    version: VersionNumber.optional().describe("Ends a running canary, unless `canary` is given too."),
    canary: Canary.nullable().optional(),
    ignoreVariables: IgnoreVariables.optional(),
    ...safeguards,
  })
  .refine(
    ({ version, canary, ignoreVariables }) => [version, canary, ignoreVariables].some((x) => x !== undefined),
    "Send a version, a canary or ignoreVariables.",
  );
export type LabelMove = z.infer<typeof LabelMove>;

export const LabelRollback = z.strictObject({ ignoreVariables: IgnoreVariables.optional(), ...safeguards });
export type LabelRollback = z.infer<typeof LabelRollback>;

export const MovedLabel = Label.extend({
  previous: Label.pick({ version: true, canary: true, ignoreVariables: true }).nullable(),
  changed: z.boolean().describe("False when the label was there already."),
  breaks: Breaks.describe("Empty unless the move was forced or a dry run."),
});
export type MovedLabel = z.infer<typeof MovedLabel>;

export const CanaryVerdict = z
  .object({
    version: z.number(),
    canaryVersion: z.number(),
    since: Timestamp.describe("When the canary began, or its share last changed."),
    full: z.boolean().describe("True once 50,000 runs are compared. Later ones are not."),
    ...Comparison.shape,
  })
  .meta({ id: "CanaryVerdict" });
export type CanaryVerdict = z.infer<typeof CanaryVerdict>;

export const LabelParams = PromptParams.extend({ label: LabelName });
export const LabelRemoveQuery = z.strictObject({
  expectedVersion: VersionParam.optional(),
  force: z
    .enum(["true", "false"])
    .transform((value) => value === "true")
    .optional(),
});
export type LabelRemoval = z.output<typeof LabelRemoveQuery>;
