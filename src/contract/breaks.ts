import { z } from "zod";
import { BREAK_KINDS } from "../core/prompts/breaks.ts";
import { id, Timestamp } from "./common.ts";

/** One way in which a change would fail the callers of the last 30 days. */
export const Break = z
  .object({
    kind: z.enum(BREAK_KINDS),
    version: z.number().nullable().describe("The version at fault."),
    name: z
      .string()
      .nullable()
      .describe("The variable, the path of the field, or the name that would be gone."),
    message: z.string(),
    calls: z.number().describe("In the last 30 days, among the newest 10,000 runs."),
    moreCalls: z.boolean().describe("True if there may be calls that were not counted."),
    keys: z
      .array(z.object({ id: z.string(), name: z.string(), calls: z.number(), lastCalledAt: Timestamp }))
      .describe("The 20 that called most. Empty for a key without `read`, and for a confined request."),
    lastCalledAt: Timestamp.nullable().describe(
      "Null for settings that fail every call, when nobody has called yet.",
    ),
  })
  .meta({ id: "Break" });
export type Break = z.infer<typeof Break>;

export const Breaks = z.array(Break).describe("The recent callers that this change fails.");

export const DryRun = z
  .boolean()
  .optional()
  .describe("Report the change and what it would break, and save nothing.");

export const DeleteCheck = z.object({ breaks: Breaks });
export type DeleteCheck = z.infer<typeof DeleteCheck>;

export const AgentDeleteCheck = DeleteCheck.extend({
  prompts: z
    .array(z.object({ id: id("prompt"), name: z.string() }))
    .describe("The linked prompts, which go with it."),
});
export type AgentDeleteCheck = z.infer<typeof AgentDeleteCheck>;
